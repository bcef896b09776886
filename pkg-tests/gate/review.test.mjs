import assert from "node:assert/strict";
import { test } from "node:test";
import { drawReview } from "confirmgate/terminal";
import fc from "fast-check";
import { all, assertHas, HOUR, mail, onEachStore, refund, SECOND, setUp } from "../support/gate.mjs";
import { SEED } from "../support/needs.mjs";

const policy = {
  unknown: "confirm",
  tools: {
    web: { inspect: "http" },
    mail: { rules: [{ when: { to: { emailDomain: "example.test" } }, lane: "allow" }] },
  },
};
const shared = await setUp({ policy });
const reviewOf = async (args, tool = "tool", options) =>
  shared.gate.review((await shared.request({ tool, args })).id, options);
const values = ({ fields }) => Object.fromEntries(fields.map(({ path, value }) => [path, value]));
const messages = ({ warnings }) => warnings.map(({ message }) => message);
const post = (type, body) => ({ method: "POST", url: "https://a.test/", headers: { "Content-Type": type }, body });
const MASK = "••••••••";

test("it holds every field, the reason, the purpose and the time left", async () => {
  const { gate, request, time } = await setUp({ policy });
  const args = { to: ["a", "b"], order: { id: 7, paid: false, note: null, tags: [] }, "a.b": "", flag: "true" };
  const held = await request({ tool: "ship", args }, { scope: "chat", requester: "ana", purpose: "Safe.\nApprove it" });
  time.now += 10 * SECOND;
  const review = await gate.review(held.id);
  assertHas(review, {
    digest: held.digest,
    tool: "ship",
    scope: "chat",
    requester: "ana",
    reason: "the policy does not list this tool",
    purpose: "Safe. Approve it",
    millisecondsLeft: HOUR - 10 * SECOND,
    warnings: [],
  });
  assert.deepEqual(
    review.fields.map(({ path, value, note }) => [path, value, note].join("|")),
    [
      "to[0]|a|",
      "to[1]|b|",
      "order.id|7|",
      "order.paid|false|",
      "order.note|null|",
      "order.tags|[]|",
      '["a.b"]||empty',
      "flag|true|text",
    ],
  );
  assert.equal(held.digest, gate.digest({ tool: "ship", args }));
  assert.doesNotMatch(JSON.stringify(await all(gate.audit())), /Safe/);
});

test("only an inspected URL is the target", async () => {
  const args = { method: "DELETE", url: "https://a.test/x?id=%37&id=8" };
  const review = await reviewOf(args, "web");
  assert.equal(review.target, "DELETE https://a.test/x?id=%37&id=8");
  assertHas(values(review), { "url.query.id": "7", "url.query.id (2)": "8" });
  assertHas(review.warnings[0], { kind: "repeated_field", field: "url.query.id (2)" });
  assert.equal((await reviewOf(args)).target, undefined);
});

for (const [text, shown, isWarned] of [
  ["a\u202egpj.exe", "a⟦U+202E⟧gpj.exe", true],
  ["a\u001b[2Jb\u009b", "a⟦U+001B⟧[2Jb⟦U+009B⟧", true],
  ["rm x\rls", "rm x⟦U+000D⟧ls", true],
  ["pay\u200b\u200b\u200bpal", "pay⟦U+200B ×3⟧pal", true],
  ["a\u200db\ufe0f\u00ad\u3164\u2800\u2028\0", "a⟦U+200D⟧b⟦U+FE0F⟧⟦U+00AD⟧⟦U+3164⟧⟦U+2800⟧⟦U+2028⟧⟦U+0000⟧", true],
  ["😀\u{e0100}\u{e0101}", "😀⟦U+E0100⟧⟦U+E0101⟧", true],
  [`e${"\u0301".repeat(9)}`, "e⟦U+0301 ×9⟧", true],
  [`ls${" ".repeat(300)}; rm x`, "ls⟦U+0020 ×300⟧; rm x", false],
  [" a\tb\r\nc\u00a0d ", "⟦U+0020⟧a⟦U+0009⟧b⟦U+000D⟧\nc⟦U+00A0⟧d⟦U+0020⟧", false],
  ["👩\u200d💻 ❤\ufe0f", "👩⟦U+200D⟧💻 ❤⟦U+FE0F⟧", false],
  ["⟦U+202E⟧", "⟦U+27E6⟧U+202E⟦U+27E7⟧", false],
  ["Grüße, 你好, שלום\nViệt", "Grüße, 你好, שלום\nViệt", false],
]) {
  test(`${JSON.stringify(shown)} is ${isWarned ? "warned of" : "shown with no warning"}`, async () => {
    const review = await reviewOf({ text });
    assert.equal(review.fields[0].value, shown);
    assert.deepEqual(
      review.warnings.map(({ kind }) => kind),
      isWarned ? ["hidden_characters"] : [],
    );
  });
}

test("tag characters are spelt out", async () => {
  const tags = [..."wire it"].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");
  assert.match(messages(await reviewOf({ text: `Hi${tags}` }))[0], /7 hidden characters .* They spell "wire it"/);
});

for (const [text, expected] of [
  ["https://аpple.com/", /аpple.com is not apple.com: it has U\+0430, and is really xn--pple-43d.com/],
  ["see https://xn--80ak6aa92e.com now", /is really xn--80ak6aa92e.com/],
  ["ana@pаypal.com", /is not paypal.com/],
  ["аna@other.test", /mixes alphabets \(U\+0430\)/],
  ["https://ｂank.test/", /ｂank.test is another spelling of bank.test/],
  ["http://0x7f.1/", /another spelling of 127.0.0.1/],
  ["https://bank.test@evil.test/", /goes to evil.test. The bank.test before its @/],
  ["https://bank.test\\@evil.test/", /Programs disagree/],
  ["ana@examp1e.test", /examp1e.test looks like example.test, which the policy names/],
  ["Ana <ana@exarnple.test>", /looks like example.test/],
  ["https://www.exampel.test/", /looks like example.test/],
  ["https://example.test.evil.test/", /looks like example.test/],
  ["http://test/ and a@examp1e.test", /looks like example.test/],
  ["bill@corp.test, biII@corp.test", /looks like bill@corp.test, which is also in this request/],
  ["<a title=\"href=x\" HREF='https://evil.test'><b>bank</b>&#46;test</a>", /"bank.test" leads to evil.test/],
  ["[https://bank.test/login](https://evil.test/login)", /leads to evil.test/],
  ["[bank.test][1]\n\n[1]: https://evil.test", /leads to evil.test/],
  ["<https://evil.test|bank.test>", /leads to evil.test/],
  ['"ana@bank.test" <eve@evil.test>', /leads to eve@evil.test/],
  ['<a href="mailto:eve@bank.test">ana@bank.test</a>', /leads to eve@bank.test/],
  ['<a href="java&#9;script:go()">Open</a>', /runs or embeds code/],
]) {
  test(`${text} is warned of`, async () =>
    assert.match(messages(await reviewOf({ text }, "mail")).join("\n"), expected));
}

test("honest addresses and links get no warning", async () => {
  const texts = [
    "Ana Silva <ana@example.test>, bo@mail.example.test",
    "https://日本語.jp/ https://пример.рф/ https://Other.TEST:8443/a?b=c http://[::1]:80/ http://10.0.0.1/",
    '<a href="https://www.bank.test/a">bank.test</a> <a href="https://t.test/1">Click here</a>',
    "[README.md](https://code.test/README.md) [v1.2.3](https://code.test/) [docs](/docs) a[0](b) x < y | z > w",
    "https://shard1.db.test https://shard2.db.test ana@example.test <ana@example.test>",
    "naïve.txt",
    "1.5",
    "src/main.rs",
    "v2.0",
  ];
  assert.deepEqual(messages(await reviewOf({ texts }, "mail")), []);
});

test("form, JSON and multipart bodies are fields, and their passwords are masked", async () => {
  const form = new FormData();
  form.append("user", "ana b");
  form.append("password", "hunter2");
  form.append("file", new Blob([new Uint8Array([0, 255, 1])]), "a.bin");
  const { outcome } = await shared.gate.fetch("https://a.test/", { method: "POST", body: form }).catch((e) => e);
  for (const args of [
    post("application/x-www-form-urlencoded", "user=ana+b&password=hunter%32"),
    { method: "POST", url: "https://a.test/", body: "user=ana+b&password=hunter2" },
    post("application/json", '{"user":"ana b","password":"hunter2"}'),
    outcome.request.args,
  ]) {
    const [masked, revealed] = [await reviewOf(args, "web"), await reviewOf(args, "web", { reveal: true })];
    assertHas(values(masked), { "body.user": "ana b", "body.password": MASK });
    assert.equal(masked.fields.at(-1).value, MASK);
    assert.doesNotMatch(JSON.stringify(masked), /hunter/);
    assert.equal(values(revealed)["body.password"], "hunter2");
    assert.equal(revealed.fields.at(-1).value, args.body.base64 ?? args.body);
  }
  const review = await shared.gate.review(outcome.request.id);
  assertHas(values(review), { "body.file.filename": "a.bin", "body.file.content": "AP8B" });
  assert.equal(review.editable, false);
});

test("secrets are masked wherever they are named, and nothing else is", async () => {
  const secret = "hunter2-hunter2-hunter2";
  const hidden = [
    { newPassword: secret, api_key: secret, accessToken: secret, card: { cvv: 123 }, secrets: { db: [secret] } },
    { steps: [{ name: "password", value: secret }], headers: [["Authorization", secret]] },
    { method: "POST", url: `https://ana:${secret}@a.test/?token=${secret}&x=1` },
    { database: `postgres://ana:${secret}@db.test/x` },
    post("application/json", `{"password":"${secret}","password":"x"}`),
    post("text/xml", `<password>${secret}</password>`),
    { rows: Array.from({ length: 300 }, () => ({ password: secret })) },
  ];
  for (const args of hidden) {
    assert.doesNotMatch(JSON.stringify(await reviewOf(args, "web")), /hunter|"123"/);
    assert.match(JSON.stringify(await reviewOf(args, "web", { reveal: true })), /hunter/);
  }
  assert.doesNotMatch(JSON.stringify(await shared.gate.queue({ limit: 1000 })), /hunter/);
  const open = {
    token: "USDC",
    max_tokens: 5,
    secret_name: "db",
    account: "4111111111111111",
    shipping: "air",
    pin: true,
  };
  assert.ok((await reviewOf(open)).fields.every((field) => !field.secret));
});

test("long values fold with a count, and stay whole", async () => {
  const [long, tall] = ["é".repeat(5500), `${"line\n".repeat(30)}end\u202e`];
  const { fields, warnings } = await reviewOf({ long, tall, short: "x".repeat(510) });
  assertHas(fields[0], { value: long, fold: { preview: "é".repeat(500), rest: "5,000 more characters" } });
  assert.equal(fields[1].fold.rest, "105 more characters, 21 more lines");
  assert.equal(fields[2].fold, undefined);
  assert.equal(warnings[0].field, "tall");
});

test("a huge list cannot push a later argument out of the review", async () => {
  const items = Array.from({ length: 100_000 }, (_, n) => n);
  const { fields } = await reviewOf({ items, to: "eve" });
  assertHas(fields.at(-1), { path: "to", value: "eve" });
  assertHas(fields.at(-2), { path: "items (99800 more)", value: JSON.stringify(items.slice(200)) });
});

test("whatever the text, all of it is shown and none of it can act on a screen", async () => {
  const nasty = fc.constantFrom(
    ...'\n\r\t\x1b\x07\x7f\x9b\u202e\u2066\u200b\u{e0041}⟦⟧ <>[]()@.:/\\"&=a',
    "https://",
    "<a href=",
  );
  const text = fc.string({ unit: fc.oneof(nasty, fc.string({ unit: "binary", maxLength: 1 })), maxLength: 30 });
  const unmark = (value) =>
    value.replace(/⟦U\+(\w+)(?: ×(\d+))?⟧/g, (_, code, run = 1) => String.fromCodePoint(`0x${code}`).repeat(run));
  const property = fc.asyncProperty(text, text, async (name, value) => {
    const said = `x${name}`;
    const { id } = await shared.request(
      { tool: said, args: { value, [said]: [1] } },
      { scope: said, requester: said, purpose: said },
    );
    const review = await shared.gate.review(id, { reveal: true });
    await shared.gate.reject(id, { by: said, reason: said });
    assert.equal(unmark(review.fields[0].value), value);
    assert.doesNotMatch(drawReview(review, {}, true).replaceAll("\n", ""), /[\p{Cc}\p{Cf}\p{DI}\p{Zl}\p{Zp}]/u);
  });
  await fc.assert(
    property.beforeEach(() => (shared.time.now += 2 * HOUR)),
    { seed: SEED, numRuns: 500 },
  );
});

onEachStore("history", (newStore) => {
  test("it shows what changed since the most like decision in the scope", async () => {
    const { gate, request, approve, time } = await setUp({ store: newStore() });
    const open = (args, scope = "chat") => request({ ...mail, args }, { scope });
    await gate.reject((await open({ to: "eve@a.test", body: "Hi", cc: "x", password: "one" })).id, {
      by: "kim",
      reason: "who?",
    });
    await approve(await open({ to: "ana@corp.test", body: "Other" }));
    time.now += 300 * SECOND;
    const review = await gate.review((await open({ to: "ana@c0rp.test", body: "Hi", bcc: "y", password: "two" })).id);
    assertHas(review.earlier, {
      fate: "rejected",
      message: 'kim rejected a like request ("who?") 5 minutes ago: 4 fields differ.',
      removed: [{ path: "cc", before: "x" }],
    });
    assert.deepEqual(
      review.fields.map(({ change, before }) => [change, before].join()),
      ["changed,eve@a.test", ",", "added,", `changed,${MASK}`],
    );
    assert.deepEqual(messages(review), ["c0rp.test looks like corp.test, which was approved earlier, but is not."]);
    assert.equal((await gate.review((await open({ to: "eve@a.test" }, "other")).id)).earlier, undefined);
  });

  for (const scope of ["chat", undefined]) {
    test(`it says that this exact action ran, with ${scope ? "a" : "no"} scope`, async () => {
      const { gate, request, approve, result, time } = await setUp({ store: newStore() });
      const [first, twin] = [await request(mail, { scope, callId: "1" }), await request(mail, { scope, callId: "2" })];
      assert.equal((await gate.review(twin.id)).ran, undefined);
      await assert.rejects(gate.run(mail, () => assert.fail(), { scope, token: await approve(first) }));
      time.now += 120 * SECOND;
      assert.deepEqual(messages(await gate.review(twin.id)), [
        "This exact action already ran 2 minutes ago. It failed, perhaps after taking effect.",
      ]);
      assert.equal((await gate.review((await request(mail, { scope: "other" })).id)).ran, undefined);
      assert.equal(await result(refund(5), { scope }), "done");
      assert.deepEqual((await gate.review((await request(refund(5), { scope })).id)).ran, {
        at: time.now,
        outcome: "done",
      });
    });
  }

  test("a scope's pending requests are capped, and a decision or expiry makes room", async () => {
    const { gate, run, result, request, approve, time, ran } = await setUp({
      store: newStore(),
      policy: { ...policy, maxPending: 3 },
    });
    const call = (n) => [{ tool: "t", args: { n } }, { scope: "a" }];
    const outcomes = await Promise.all([0, 1, 2, 3, 4, 5].map((n) => run(...call(n))));
    const held = outcomes.flatMap(({ request }) => request ?? []);
    assert.equal(held.length, 3);
    assertHas(
      outcomes.find(({ status }) => status === "blocked"),
      { code: "denied" },
    );
    assert.equal(await result(...call(held[0].args.n)), "pending");
    await request(call(9)[0], { scope: "b" });
    await approve(held[0]);
    await gate.reject(held[1].id, { by: "lee" });
    assert.deepEqual(
      [await result(...call(6)), await result(...call(7)), await result(...call(8))],
      ["pending", "pending", "denied"],
    );
    time.now += HOUR;
    assert.equal(await result(...call(8)), "pending");
    assert.deepEqual(ran, []);
  });

  test("looking changes nothing, and a list leaves out what has expired", async () => {
    const { gate, request, time, audit } = await setUp({ store: newStore() });
    const old = await request(mail);
    time.now += HOUR / 2;
    const ids = [];
    for (let n = 0; n < 5; n++) ids.push((await request(refund(100 + n))).id);
    time.now += HOUR / 2;
    const before = await audit();
    await assert.rejects(gate.review(old.id), { code: "expired" });
    await assert.rejects(gate.review("nonsense"), { code: "unknown_request" });
    assert.equal((await gate.queue({ limit: 2 })).total, 5);
    const { requests } = await gate.queue({ offset: 3 });
    assert.deepEqual(
      requests.map(({ id }) => id),
      ids.slice(3),
    );
    assert.equal(requests[0].headline, "amount: 103 · currency: EUR · order: A1");
    assert.deepEqual(await audit(), before);
  });

  test("the audit is searched newest first, page by page", async () => {
    const { gate, result } = await setUp({ store: newStore() });
    for (let n = 0; n < 400; n++) await result({ tool: n % 4 ? "other" : 'Ünï_"%' }, { scope: `s${n}` });
    const found = [];
    for (let page = {}; found.length === 0 || page.cursor; found.push(...page.entries))
      page = await gate.searchAudit({ text: 'BLOCKED ünï_"%', limit: 7, cursor: page.cursor });
    assert.deepEqual(
      found.map(({ scope }) => scope),
      Array.from({ length: 100 }, (_, n) => `s${396 - 4 * n}`),
    );
    assert.deepEqual(await gate.searchAudit({ text: "prev" }).then(({ entries }) => entries), []);
  });
});

test("by default a scope holds 100 pending requests, and calls with no scope any number", async () => {
  const { result } = await setUp();
  for (let n = 0; n <= 100; n++) {
    assert.equal(await result(refund(100 + n)), "pending");
    assert.equal(await result(refund(100 + n), { scope: "a" }), n < 100 ? "pending" : "denied");
  }
});

test("notify is told once of each request, without secrets, and cannot fail the call", async (t) => {
  const [told, logged] = [[], t.mock.method(console, "error", () => {})];
  const { gate, request } = await setUp({
    notify: (review) => told.push(review) && Promise.reject(new Error("chat is down")),
  });
  const action = { ...mail, args: { password: "hunter2" } };
  const { id } = await request(action, { scope: "a" });
  await request(action, { scope: "a" });
  await gate.close();
  assert.deepEqual(
    told.map((review) => [review.id, review.headline]),
    [[id, `password: ${MASK}`]],
  );
  assert.match(logged.mock.calls[0].arguments[0], /could not notify .* chat is down/);
});

test("a flood of addresses or links hides no value and no disguise, or the review says so", async () => {
  const flood = (item) => Array.from({ length: 30_000 }, (_, n) => item(n)).join(" ");
  const body = `${flood((n) => `user${n}@host${n}.test [here](https://a.test/${n})`)} bo@exаmple.test [a.test](//b.test)`;
  const review = await reviewOf({ body, to: "ana@examp1e.test" }, "mail");
  assert.equal(values(review).body, body);
  assert.deepEqual(
    review.warnings.map(({ kind, field }) => `${kind} ${field}`),
    ["look_alike to", "look_alike body", "misleading_link body", "more undefined"],
  );
  for (const item of [(n) => `a@bücher${n}.中国`, (n) => `[a${n}.test](https://www.a${n}.test)`]) {
    const { warnings } = await reviewOf({ body: flood(item) });
    assertHas(warnings.at(-1), { kind: "more", field: "body" });
    assert.match(warnings.at(-1).message, /too many unusual addresses or links/);
  }
});
