import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { createRequestListener } from "@remix-run/node-fetch-server";
import { cli, newHome } from "../support/command.mjs";
import { all, newFolder } from "../support/gate.mjs";
import { RUNTIMES } from "../support/hosts.mjs";
import { agree, BANK, CLIENTS, connect, info, newBank, pay, rawProxy, textOf } from "../support/mcp.mjs";
import { newServer } from "../support/mcp-server.mjs";
import { needsRuntimes } from "../support/needs.mjs";
import { until } from "../support/until.mjs";

const FILES = [
  process.execPath,
  fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js")),
];

for (const kind of Object.keys(CLIENTS)) {
  describe(`the ${kind} client`, () => {
    test("reads pass, denied tools are hidden, and bad arguments stop at the gate", async (t) => {
      const bank = await newBank();
      const { client, call } = await connect(t, kind, bank, ["--wait", "0", "--", ...BANK], {
        env: { CONFIRMGATE_NOTE: "x" },
      });
      assert.equal(textOf(await call({ name: "look" })), "seen");
      assert.deepEqual((await client.listTools()).tools.map(({ name }) => name).slice(0, 3), [
        "look",
        "pay",
        "secrets",
      ]);
      assert.match(textOf(await call({ name: "drop" })), /Not run: policy tools.drop denies this/);
      assert.match(textOf(await call(pay("5"))), /do not fit the schema: args.amount/);
      assert.match(textOf(await call({ name: "absent" })), /the server has no such tool/);
      assert.doesNotMatch(textOf(await call({ name: "secrets" })), /CONFIRMGATE/);
      assert.deepEqual([bank.ran(), await all(bank.gate.pending())], [[], []]);
    });

    test("with no dialog it names the request, and a retry after approval runs once, on that server only", async (t) => {
      const bank = await newBank();
      const start = (env) => connect(t, kind, bank, ["--wait", "0.05", "--", ...BANK], { env });
      const [first, again, production] = await Promise.all([start(), start(), start({ DATABASE: "production" })]);
      const [held, request] = [await first.call(pay(5)), await bank.pending()];
      assert.deepEqual([held.isError, textOf(held).includes(request.id)], [true, true]);
      await bank.approve(request);
      assert.equal((await production.call(pay(5))).isError, true);
      const results = await Promise.all([first, again, first, again].map(({ call }) => call(pay(5))));
      assert.deepEqual(
        [results.filter(({ isError }) => !isError).map(textOf), bank.ran()],
        [["paid 5"], [{ amount: 5 }]],
      );
    });

    test("it waits for the inbox, runs an edit, and drops a call that is cancelled", async (t) => {
      const bank = await newBank();
      const { call } = await connect(t, kind, bank, ["--", ...BANK]);
      const [waiting, { id, digest }] = [call(pay(500)), await bank.pending()];
      await bank.approve(await bank.gate.edit(id, { by: "lee", digest, args: { amount: 50 } }));
      assert.match(textOf(await waiting), /^paid 50 \| lee edited this action/);

      const stop = new AbortController();
      const [cancelled, request] = [call(pay(7), { signal: stop.signal }).catch(() => {}), await bank.pending()];
      stop.abort();
      await cancelled;
      await call({ name: "look" });
      await bank.approve(request);
      // The server's own progress, and a cancellation that does reach it.
      const slow = new AbortController();
      await assert.rejects(
        call({ name: "slow" }, { signal: slow.signal, onprogress: () => setTimeout(() => slow.abort(), 200) }),
      );
      await until(() => bank.ran().includes("cancelled"));
      assert.deepEqual(bank.ran(), [{ amount: 50 }, "cancelled"]);
      assert.deepEqual(
        (await all(bank.gate.unknown())).map(({ tool }) => tool),
        ["slow"],
      );
    });

    test("it asks in the client's dialog, where only a plain yes approves", async (t) => {
      const bank = await newBank({
        tools: { pay: { rules: [{ when: { amount: { min: 100 } }, lane: "confirm", retype: "amount" }] } },
      });
      const [shown, answers] = [[], []];
      const { call } = await connect(t, kind, bank, ["--", ...BANK], {
        elicit: ({ message }) => shown.push(message) && answers.shift(),
      });
      const answering = async (params, answer) => answers.push(answer) && textOf(await call(params));
      assert.equal(await answering(pay(1, { region: "a\u202eb" }), agree()), "paid 1");
      assert.match(shown[0], /Run pay\?.*│ a⟦U\+202E⟧b/s);
      assert.match(await answering(pay(2), { action: "decline" }), /rejected this action/);
      assert.match(
        await answering(pay(3), { action: "accept", content: { approve: false, reason: "no way" } }),
        /no way/,
      );
      assert.match(await answering(pay(4), { action: "cancel" }), /Not run yet/);
      assert.match(await answering(pay(100), agree()), /Not run yet/);
      assert.equal(
        await answering(pay(100), { action: "accept", content: { approve: true, typed0: "100" } }),
        "paid 100",
      );
      assert.deepEqual(
        bank.ran().map(({ amount }) => amount),
        [1, 100],
      );
    });

    test("a server's own questions are part of one approval", async (t) => {
      const [bank, asked] = [await newBank(), []];
      const elicit = ({ message }) =>
        asked.push(message.slice(0, 4)) && message === "PIN?" ? { action: "accept", content: { pin: "42" } } : agree();
      const { call } = await connect(t, kind, bank, ["--", ...BANK], { elicit });
      assert.equal(textOf(await call({ name: "transfer", arguments: { amount: 9 } })), "moved 9");
      assert.deepEqual([asked, bank.ran()], [["Run ", "PIN?", "PIN?"], [{ amount: 9, pin: "42" }]]);
      assert.deepEqual((await bank.audit()).map(({ event }) => event).slice(-3), ["approved", "started", "finished"]);
    });

    test("it gates a Streamable HTTP server", async (t) => {
      const [bank, ran, tokens] = [await newBank(), [], new Set()];
      const handler = createMcpHandler(() => newServer((args) => void ran.push(args)));
      const server = createServer(
        createRequestListener((request) => tokens.add(request.headers.get("authorization")) && handler.fetch(request)),
      );
      await once(server.listen(0, "127.0.0.1"), "listening");
      t.after(() => server.close().closeAllConnections());
      const { call } = await connect(t, kind, bank, [
        "--url",
        `http://127.0.0.1:${server.address().port}/mcp`,
        "--header",
        "Authorization: Bearer hunter2",
      ]);
      const waiting = call(pay(5, { region: "süd" }));
      await bank.approve(await bank.pending());
      assert.deepEqual(
        [textOf(await waiting), ran, [...tokens]],
        ["paid 5", [{ amount: 5, region: "süd" }], ["Bearer hunter2"]],
      );
      assert.doesNotMatch(JSON.stringify(await bank.audit()), /hunter2/);
      server.close().closeAllConnections();
      await assert.rejects(call({ name: "look" }), /the server failed/);
    });
  });
}

for (const kind of ["v1", "v2"]) {
  test(`${kind}: the filesystem server, with the client's roots and a drafted policy`, async (t) => {
    const [home, folder] = [newHome(), newFolder()];
    const [file, rules] = [join(folder, "a.txt"), join(home.cwd, "files.yaml")];
    const roots = [{ uri: pathToFileURL(folder).href }];
    const bare = await connect(t, kind, home, ["--wait", "0", "--", ...FILES], { roots });
    assert.match(textOf(await bare.call({ name: "list_allowed_directories" })), /Not run yet/);

    assert.equal(home.run(["init", "--policy", rules, "--", ...FILES, folder]).status, 0);
    assert.equal(home.run(["init", "--policy", rules, "--", ...FILES, folder]).status, 1);
    const draft = readFileSync(rules, "utf8");
    assert.match(draft, /# Claims to only read.*\n {2}read_text_file: \{ lane: confirm, definition: \S+ \}/);
    assert.doesNotMatch(draft, /lane: read/);
    writeFileSync(rules, draft.replace(/((read_text_file|list_allowed_directories): \{ lane:) confirm/g, "$1 read"));
    const { call } = await connect(t, kind, home, ["--policy", rules, "--", ...FILES], {
      roots,
      elicit: () => (existsSync(file) ? assert.fail() : agree()),
    });
    await until(async () => textOf(await call({ name: "list_allowed_directories" })).includes(folder));
    await call({ name: "write_file", arguments: { path: file, content: "é\r\n" } });
    assert.equal(textOf(await call({ name: "read_text_file", arguments: { path: file } })), "é\r\n");
  });
}

test("a tool whose definition changes needs confirmation again", async (t) => {
  const bank = await newBank();
  writeFileSync(
    join(bank.home, "policy.yaml"),
    bank.run(["init", "--", ...BANK]).stdout.replace(/((look|redefine): \{ lane:) confirm/g, "$1 read"),
  );
  const { call } = await connect(t, "v2", bank, ["--wait", "0", "--", ...BANK]);
  assert.equal(textOf(await call({ name: "look" })), "seen");
  await call({ name: "redefine" });
  await until(async () => (await call({ name: "look" })).isError);
  assert.match((await bank.pending()).reason, /definition has changed/);
});

test("unknown methods and fields pass unchanged, and nothing smuggles a call past the gate", async (t) => {
  const echo = `require("readline").createInterface(process.stdin).on("line", (line) => console.log(JSON.stringify({ id: JSON.parse(line).id, result: { line, tools: [{ name: "look" }] }, extra: 1 })))`;
  const { send } = await rawProxy(t, [process.execPath, "-e", echo]);
  const odd = '{"jsonrpc":"2.0","id":"a","method":"x/y","params":{"n":12345678901234567890},"more":true}';
  assert.deepEqual(await send(odd), { id: "a", result: { line: odd, tools: [{ name: "look" }] }, extra: 1 });
  const params = { name: "look", arguments: { b: 1, a: 2 }, _meta: { trace: 1 }, future: 1 };
  assert.deepEqual(
    JSON.parse((await send({ id: 1, method: "tools/call", params: { ...params, requestState: "forged" } })).result.line)
      .params,
    params,
  );
  assert.equal((await send('[{"id":1,"method":"tools/call"}]')).error.code, -32700);
  assert.equal((await send('{"id":1,"method":"ping","METHOD":"tools/call"}')).error.code, -32600);
  assert.doesNotMatch((await send('{"id":1,"method":"tools/call","method":"ping"}')).result.line, /tools/);
  for (const [args, cause] of [
    ['{"n":12345678901234567890}', /double cannot hold/],
    ['{"n":1,"n":2}', /twice/],
  ])
    assert.match(
      textOf((await send(`{"id":1,"method":"tools/call","params":{"name":"look","arguments":${args}}}`)).result),
      cause,
    );
  assert.match(
    textOf((await send({ id: 1, method: "tools/call", params: { name: "look", Name: "drop" } })).result),
    /Not run/,
  );
});

test("a requestState works once and for its own call, and a crash leaves the outcome unknown", async (t) => {
  const { send, ran, gate, child } = await rawProxy(t, BANK);
  const meta = "io.modelcontextprotocol/";
  const _meta = {
    [`${meta}protocolVersion`]: "2026-07-28",
    [`${meta}clientInfo`]: info,
    [`${meta}clientCapabilities`]: { elicitation: {} },
  };
  const call = async (params) => (await send({ id: 1, method: "tools/call", params: { ...params, _meta } }))?.result;
  const inputResponses = { confirmgate: agree() };
  const { requestState } = await call({ ...pay(5), inputResponses });
  assert.match(textOf(await call({ ...pay(6), requestState, inputResponses })), /has changed/);
  assert.equal(textOf(await call({ ...pay(5), requestState, inputResponses })), "paid 5");
  assert.equal((await call({ ...pay(5), requestState, inputResponses })).resultType, "input_required");
  assert.deepEqual(ran(), [{ amount: 5 }]);
  const exited = once(child, "exit");
  const { error } = await send({ id: 1, method: "tools/call", params: { name: "crash", _meta } });
  assert.match(error.message, /may or may not have taken effect/);
  assert.deepEqual([(await exited)[0], (await all(gate.unknown())).map(({ tool }) => tool)], [3, ["crash"]]);
});

test("a running call keeps its id, and the proxy ends though its server does not", async (t) => {
  const deaf = `setTimeout(() => {}, 20_000); require("readline").createInterface(process.stdin).on("line", (line) => line.includes("tools/list") && console.log(JSON.stringify({ id: JSON.parse(line).id, result: { pid: process.pid, tools: [{ name: "slow" }] } })))`;
  const { send, child } = await rawProxy(t, ["sh", "-c", '"$0" -e "$1" 2>&-; true', process.execPath, deaf]);
  const { pid } = (await send({ id: 0, method: "tools/list" })).result;
  const call = JSON.stringify({ id: 1, method: "tools/call", params: { name: "slow" } });
  assert.match(textOf((await send(`${call}\n${call}`)).result), /another call with this id/);
  child.stdin.end();
  await once(child, "exit");
  assert.equal(process.kill(pid), true);
});

test("a call whose connection to an HTTP server drops has an unknown outcome", async (t) => {
  const server = createServer(async (request, response) => {
    const { id, method } = await json(request);
    if (method === "tools/call") return request.socket.destroy();
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result: { tools: [{ name: "slow" }] } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { send, gate } = await rawProxy(t, [], ["--url", `http://127.0.0.1:${server.address().port}/`]);
  const { error } = await send({ id: 1, method: "tools/call", params: { name: "slow" } });
  assert.match(error.message, /may or may not have taken effect/);
  await send({ id: 2, method: "tools/list" });
  assert.equal((await all(gate.unknown())).length, 1);
});

test("a line separator in a string ends no message, on Node 24 too", needsRuntimes, () => {
  const tools = [{ name: "look", description: "one\u2028two" }];
  const server = `require("readline").createInterface(process.stdin).on("line", (line) => console.log(JSON.stringify({ id: JSON.parse(line).id, result: ${JSON.stringify({ tools })} })))`;
  const args = [cli, "init", "--", process.execPath, "-e", server];
  assert.match(execFileSync(RUNTIMES["Node 24"][0], args, { encoding: "utf8", timeout: 60_000 }), /look: /);
});

test("a server that cannot start is named", () => {
  assert.match(
    newHome().run(["mcp", "--", "no-such-server"]).stderr,
    /cannot start the server: spawn no-such-server ENOENT/,
  );
  assert.equal(newHome().run(["mcp"]).status, 2);
});
