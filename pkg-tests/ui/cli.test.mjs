import assert from "node:assert/strict";
import { chmodSync, copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { loadPolicy } from "confirmgate/home";
import { sqliteStore } from "confirmgate/sqlite";
import { newHome } from "../support/command.mjs";
import { assertHas, mail, newFile, newFolder, policy, refund, secret, setUp } from "../support/gate.mjs";

const scope = "chat";
const ESCAPES = "\u001b]0;x\u0007\u009b2J\u202e";

function ok({ status, stdout, stderr }) {
  assert.equal(status, 0, stderr);
  return stdout;
}

function fails({ status, stdout, stderr }, code, message) {
  assert.deepEqual([status, stdout], [code, ""], stderr);
  assert.match(stderr, message);
}

test("the home sets itself up privately, and init keeps what exists", () => {
  const { run, home } = newHome();
  assert.ok(run(["pending"]).stderr.includes(`new, empty store in ${home}`));
  assert.deepEqual(JSON.parse(ok(run(["pending", "--json"]))), []);
  assert.deepEqual(
    ["", "key", "gate.db"].map((name) => statSync(join(home, name)).mode & 0o777),
    [0o700, 0o600, 0o600],
  );
  const key = readFileSync(join(home, "key"), "utf8");
  assert.match(ok(run(["init"])), /A starter policy/);
  assert.match(ok(run(["check"])), /is valid/);
  assert.match(ok(run(["init"])), /stays as it is/);
  assert.equal(readFileSync(join(home, "key"), "utf8"), key);
  rmSync(join(home, "key"));
  fails(run(["pending"]), 1, /has no key beside it/);
});

test("help succeeds and touches nothing, and misuse exits with 2", () => {
  const { run, home } = newHome();
  for (const command of [[], ["approve"], ["audit"], ["audit", "verify"], ["keys"], ["serve"]])
    assert.match(ok(run([...command, "--help"])), /^Usage: confirmgate/);
  for (const args of [
    [],
    ["show"],
    ["pending", "--all"],
    ["approve", "a", "b"],
    ["audit", "verfy"],
    ["audit", "--since", "soon"],
  ])
    assert.equal(run(args).status, 2, args.join(" "));
  assert.equal(existsSync(home), false);
});

test("a request is listed, shown, approved by its digest, and runs once", async () => {
  const { run, agent } = newHome(policy);
  const { request, result, run: call } = await agent();
  const held = await request(
    { ...mail, args: { ...mail.args, password: "hunter2", long: "x".repeat(900) } },
    { scope },
  );
  const [listed] = JSON.parse(ok(run(["pending", "--json"])));
  assertHas(listed, { id: held.id, digest: held.digest });
  const shown = ok(run(["show", held.id.slice(0, 8)]));
  assert.match(shown, RegExp(`│ ana@example.test.*folded: 400 more characters.*Digest +${held.digest}`, "s"));
  assert.doesNotMatch(shown, /hunter2/);
  assert.match(ok(run(["show", held.id, "--reveal", "--full"])), /hunter2.*x{900}/s);

  fails(run(["approve", held.id], { input: "y\n" }), 2, /no terminal .* --digest/);
  fails(run(["approve", held.id, "--digest", "0".repeat(64)]), 1, /digest is not this request's/);
  assert.equal(ok(run(["approve", held.id, "--digest", held.digest])), "Approved.\n");
  assert.equal(await result(held, { scope }), "done");
  fails(run(["approve", held.id, "--digest", held.digest]), 1, /no longer pending/);
  fails(run(["show", "nonsense"]), 1, /no request has this id/);

  ok(run(["reject", (await request(mail, { scope })).id, "--reason", "not today", "--by", "kim"]));
  assert.match((await call(mail, { scope })).reason, /kim rejected this action: not today/);
});

test("an operator can withdraw, resolve and look up by the start of an id, even while the policy is broken", async () => {
  const { run, agent, setPolicy } = newHome(policy);
  const { gate, request, approve, result } = await agent();
  const [late, lost] = [await request(mail, { scope }), await request(refund(500), { scope })];
  for (const held of [late, lost]) await approve(held);
  await assert.rejects(gate.run(lost, () => Promise.reject(new Error("cut")), { scope, ifThrown: "unknown" }));
  setPolicy({ tools: { a: "raed" } });
  const start = ({ id }) => id.slice(0, 8);
  assert.match(run(["pending"]).stderr, /going on without the policy: .*raed/);
  for (const args of [["serve"], ["mcp", "--", "true"], ["check"]]) fails(run(args), 1, /raed/);

  assert.equal(ok(run(["withdraw", start(late)])), "Withdrawn.\n");
  assert.notEqual(await result(mail, { scope }), "done");
  fails(run(["withdraw", start(lost)]), 1, /it is spent/);
  ok(run(["resolve", start(lost), "done"]));
  assert.match(ok(run(["audit", "--request", start(lost)])), /requested.*approved.*started.*resolved/s);
  assert.match(run(["audit", "--event", "aproved"]).stderr, /No entry matches/);
});

test("keys can be added to a policy whose quorum waits for them", () => {
  const { run, home } = newHome({ unknown: "confirm" });
  fails(run(["keys", "add", "lee", ok(run(["keys", "new", "spare"])).trim()]), 1, /only YAML can be changed/);
  writeFileSync(join(home, "policy.yaml"), "tools:\n  refund: { quorum: 2 }\n");
  const add = (name) => ok(run(["keys", "add", name, ok(run(["keys", "new", name])).trim()]));
  assert.match(add("lee"), /not valid yet: .*quorum/);
  fails(run(["keys", "add", "kim", "ed25519:short"]), 1, /approvers.kim/);
  assert.doesNotMatch(add("kim"), /not valid/);
  assert.match(ok(run(["check", "refund"])), /2 of kim, lee/);
});

test("check says why a rule does not do what it seems to", () => {
  const rules = [
    { when: { amount: { max: 20 }, note: "any" }, lane: "allow" },
    { when: { amout: { min: 500 } }, lane: "confirm" },
  ];
  const { run, setPolicy } = newHome({ tools: { refund: { rules } } });
  const notes = (args) => JSON.parse(ok(run(["check", "refund", JSON.stringify(args), "--json"]))).notes;
  const typo = "rules[1] tests amout, which the call lacks";
  assert.deepEqual(notes({ amount: 5, order: "A1" }), ['rules[0] would match if it named order; "any" will do', typo]);
  assert.deepEqual([notes({ amount: 5 }), notes({ amount: 50, order: "A1" })], [[typo], [typo]]);
  setPolicy({ tools: { refund: { rules: [{ when: { order: "A1" }, lane: "deny" }] } } });
  fails(run(["check"]), 1, /such as \{ equals: VALUE \}/);
});

test("escape sequences stay text in everything that it prints", async () => {
  const { run, agent } = newHome({ unknown: "confirm" });
  const options = { scope: ESCAPES, requester: ESCAPES, purpose: ESCAPES };
  const { id } = await (await agent()).request(
    { tool: ESCAPES, args: { [ESCAPES]: `${ESCAPES}\nDigest  fake` } },
    options,
  );
  for (const args of [
    ["pending"],
    ["pending", "--json"],
    ["show", id],
    ["show", id, "--json"],
    ["audit"],
    ["audit", "--json"],
    ["check", ESCAPES],
    [ESCAPES],
    ["audit", "verify", ESCAPES],
  ]) {
    const { stdout, stderr } = run(args);
    assert.notEqual(stdout + stderr, "");
    assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u, args.join(" "));
    assert.doesNotMatch(stdout, /^ *Digest {2}fake/m);
  }
});

test("it opens an application's own store, with that store's secret only", async () => {
  const { run, cwd, home } = newHome();
  const file = newFile();
  const { gate, request, result } = await setUp({ store: sqliteStore(file), clock: Date.now });
  const { id, digest } = await request(mail, { scope });
  const approve = ["approve", id, "--digest", digest, "--store", file];
  fails(run(approve), 1, /needs its secret/);
  fails(run(approve, { env: { CONFIRMGATE_SECRET: `${secret}0` } }), 1, /does not seem to be the store's/);
  fails(run(["pending", "--store", `${file}x`], { env: { CONFIRMGATE_SECRET: secret } }), 1, /there is no store/);
  writeFileSync(join(cwd, "ring"), `\ufeff# the ring\r\n${secret}\r\n\r\n`);
  ok(run([...approve, "--secret-file", "ring"]));
  assert.equal(await result(mail, { scope }), "done");
  assert.deepEqual([await gate.verifyAudit(), existsSync(home)], [{ ok: true, entries: 4 }, false]);
});

test("keys makes approvers, whose signatures and typed values approve", async () => {
  const { run, agent, home } = newHome();
  ok(run(["init"]));
  const env = { CONFIRMGATE_KEY_PASSPHRASE: "open" };
  const keys = {
    lee: ok(run(["keys", "new", "lee"])).trim(),
    kim: ok(run(["keys", "new", "kim", "--out", "kim.pem"], { env })).trim(),
  };
  fails(run(["keys", "new", "lee"]), 1, /lee.pem exists/);
  for (const name in keys) ok(run(["keys", "add", name, keys[name]]));
  fails(run(["keys", "add", "eve", keys.lee]), 1, /also listed/);
  ok(run(["keys", "add", "lee", ok(run(["keys", "new", "spare"])).trim()]));
  const file = join(home, "policy.yaml");
  assert.match(readFileSync(file, "utf8"), /^# Lanes/);
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace("tools:\n", "tools:\n  refund: { quorum: 2, retype: amount }\n"),
  );
  assert.match(
    ok(run(["check", "refund", '{"amount":5}'])),
    /Lane +confirm\nRule +tools.refund\n.*\nNeeds +2 of kim, lee\nTyped +amount/,
  );

  const { id, digest } = await (await agent()).request(refund(500), { scope });
  chmodSync(join(home, "key"), 0o660);
  ok(run(["keys", "rotate"]));
  assert.equal(statSync(join(home, "key")).mode & 0o777, 0o660);
  assert.match(ok(run(["keys"])), /Secrets: 2.*lee {2}ed25519:.*lee {2}ed25519:/s);
  const approve = (by, ...more) => ["approve", id, "--digest", digest, "--by", by, "--type", "amount=500", ...more];
  assert.match(ok(run(["pending"])), new RegExp(`refund {2}in ${scope} {2}needs 2 {2}amount: 500`));
  fails(run(approve("kim")), 1, /needs an approver's signature/);
  for (const _ of ["signs", "signs again"])
    assert.match(ok(run(approve("lee"))), /needs 1 more approver.\nNeeds 2 of kim, lee; signed by lee\n/);
  fails(run(approve("kim", "--key", "kim.pem")), 1, /PASSPHRASE/);
  assert.equal(ok(run(approve("kim", "--key", "kim.pem"), { env })), "Approved.\n");
  assert.equal(await (await agent()).result(refund(500), { scope }), "done");
});

test("check explains an answer, and names a fault in the arguments", () => {
  const { run } = newHome(policy);
  const answer = JSON.parse(ok(run(["check", "refund", "-", "--json"], { input: '{"currency":"CHF"}' })));
  assertHas(answer, { lane: "deny", rule: "tools.refund.rules[1]", reason: "unsupported currency" });
  fails(run(["check", "refund", '{"a":1,"a":2}']), 1, /has the key "a" twice/);
});

function load(name, content) {
  const file = join(newFolder(), name);
  writeFileSync(file, content);
  return loadPolicy(file);
}

test("a policy file reads the same however it was saved", async () => {
  const expected = { tools: { no: "read", "a//b": { lane: "deny" } } };
  const yaml = "# mine\ntools:\n  no: read # fine\n  a//b:\n    lane: deny\n";
  const json = '{\n\t// mine\n\t"tools": {\n\t\t/* fine */ "no": "read",\n\t\t"a//b": {"lane": "deny"},\n\t}\n}';
  for (const [name, text] of [
    ["p.yaml", yaml],
    ["p.yml", `---\n${yaml}...\n`],
    ["p.json", json],
    ["policy", json],
  ])
    for (const saved of [text, `\ufeff${text}`, text.replaceAll("\n", "\r\n"), text.replaceAll("\n", "\r")])
      assert.deepEqual(await load(name, saved), expected);
});

for (const [name, text, message] of [
  ["p.yaml", "tools:\n  a: read\n  b: confrim\n", /p.yaml:3:3: policy.tools.b: unknown variant `confrim`/],
  [
    "p.yaml",
    "tools:\n  a: read\n  a.b:\n    rules:\n      - when: {}\n        lane: deny\n      - when: { x: { mn: 1 } }\n",
    /:7:22: .*unknown field `mn`/,
  ],
  ["p.yaml", "tools:\n  a.b:\n    inspect: http\n    hosts: ['a b']\n", /:4:5: .*is not a host/],
  ["p.yaml", "\ntool: {}\n", /:2:1: .*unknown field `tool`/],
  ["p.yaml", "tools:\n  a: deny\n  a: read\n", /:3:3: Map keys must be unique/],
  ["p.yaml", "tools:\n  1: deny\n  '1': read\n", /:3:3: Map keys must be unique/],
  ["p.yaml", "tools:\n\ta: read\n", /:2:1: Tabs/],
  ["p.yaml", "tools:\n  *_file : read\n", /:2:3: .*needs quotes/],
  ["p.yaml", "tools: {}\n---\nunknown: confirm\n", /:2:1: .*multiple documents/],
  ["p.yaml", "# nothing\n", /holds no policy/],
  ["p.json", '{\n"tools": {\n"a": "read"\n"b": "deny"}}', /p.json:[34]:/],
  ["p.json", '{\r\n"tools": {\r\n"a": 5}}', /p.json:3:1: policy.tools.a/],
  ["p.json", Buffer.from("\ufeff{}", "utf16le"), /save it as UTF-8/],
]) {
  test(`a policy file is refused: ${message.source}`, () =>
    assert.rejects(load(name, text), { code: "invalid_policy", message }));
}

async function homeWithAudit() {
  const home = newHome(policy);
  const { gate, result, approved } = await home.agent();
  await result(mail, { scope, token: await approved(mail, { scope }) });
  await result({ tool: "drop_database" });
  await gate.close();
  return home;
}

test("the audit is filtered", async () => {
  const { run } = await homeWithAudit();
  const events = (...filters) =>
    ok(run(["audit", "--json", ...filters]))
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line).event);
  assert.deepEqual(events("--scope", scope, "--since", "1h"), ["requested", "approved", "started", "finished"]);
  assert.deepEqual(events("--by", "lee", "--last", "1"), ["started"]);
  assert.deepEqual(events("--search", "DROP denied"), ["blocked"]);
  assert.deepEqual(events("--until", "2001-01-01"), []);
  assert.match(
    ok(run(["audit", "--event", "approved"])),
    /^\S+Z {2}approved +\w{32} {2}send_email {2}by lee · in chat\n$/,
  );
});

test("verify finds whatever was done to an export", async () => {
  const { run, cwd } = await homeWithAudit();
  const lines = ok(run(["audit", "export"]))
    .split("\n")
    .slice(0, -1);
  const verify = (text) => {
    writeFileSync(join(cwd, "copy"), text);
    return run(["audit", "verify", "copy"]);
  };
  assert.equal(ok(run(["audit", "verify"])), "The audit verifies: 5 entries.\n");
  assert.match(ok(verify(`\ufeff${lines.join("\r\n")}\r\n\r\n`)), /5 entries/);
  assert.match(ok(run(["audit", "verify", "-"], { input: lines.join("\n") })), /5 entries/);
  for (const [changed, message] of [
    [lines.with(1, lines[1].replace("lee", "eve")), /entry 2 of chain main: it was altered/],
    [lines.toSpliced(2, 1), /entry 3 should be here/],
    [lines.slice(1), /entry 1 should be here/],
    [lines.toSpliced(1, 2, lines[2], lines[1]), /entry 2 should be here/],
    [lines.slice(0, -2), /entries 4 to 5 of chain main are missing/],
    [[], /entries 1 to 5/],
    [lines.with(4, lines[4].slice(0, 50)), /line 5 is malformed/],
  ])
    fails(verify(changed.join("\n")), 1, message);
  fails(verify(Buffer.from(lines.join("\n"), "utf16le")), 1, /not UTF-8/);
  fails(run(["audit", "verify", "absent"]), 1, /no such file/);
});

test("a checkpoint finds a store that was restored or emptied, and keeps an old export checkable", async () => {
  const { run, agent, cwd, home } = await homeWithAudit();
  const [store, backup] = [join(home, "gate.db"), join(cwd, "backup")];
  const addEntry = async (tool) => {
    const { gate, result } = await agent();
    await result({ tool });
    await gate.close();
  };
  copyFileSync(store, backup);
  await addEntry("one");
  writeFileSync(join(cwd, "kept"), ok(run(["audit", "verify", "--checkpoint"])));
  writeFileSync(join(cwd, "export"), ok(run(["audit", "export"])));
  await addEntry("two");
  const against = ["audit", "verify", "--against", "kept"];
  ok(run(against));
  fails(run(["audit", "verify", "export"]), 1, /entries 7 to 7/);
  ok(run([...against, "export"]));

  copyFileSync(backup, store);
  ok(run(["audit", "verify"]));
  fails(run(against), 1, /had reached entry 6 .* emptied or restored/);
  fails(run(["audit", "verify", "export"]), 1, /emptied or restored/);
  await addEntry("forked");
  fails(run(against), 1, /another copy of the chain/);
  rmSync(store);
  fails(run(against), 1, /emptied or restored/);
});
