import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { z } from "zod";
import { all } from "../support/gate.mjs";
import {
  connect,
  modernMeta,
  newBank,
  outcomesOf,
  pay,
  rawProxy,
  serve,
  serveMessages,
  textOf,
} from "../support/mcp.mjs";

const allowed = { tools: { pay: { lane: "allow", repeatable: true }, drop: "deny" } };
const tools = [{ name: "pay" }];
const call = (params) => ({ id: 1, method: "tools/call", params });

test("a refusal by status is a failure, and any other bad answer leaves the outcome unknown", async (t) => {
  const url = await serveMessages(t, ({ method, params }) => {
    if (method === "tools/list") return { result: { tools } };
    const { amount: status, challenge = "Bearer" } = params.arguments;
    return new Response("no", { status, headers: { "www-authenticate": challenge, connection: "close" } });
  });
  const proxy = await rawProxy(t, [], url, allowed);
  const refused = [400, 401, 403, 404, 405, 409, 413, 422, 429, 307, 501].map((status) => pay(status));
  refused.push(pay(403, { challenge: 'Bearer error="insufficient_scope"' }));
  for (const params of refused) assert.match((await proxy.send(call(params))).error.message, /did not take effect/);
  const unclear = [200, 303, 408, 500, 502, 503, 504];
  for (const status of unclear) assert.match((await proxy.send(call(pay(status)))).error.message, /may or may not/);
  url.stop();
  assert.match((await proxy.send(call(pay(1)))).error.message, /did not take effect/);
  assert.deepEqual(await outcomesOf(proxy), Array(refused.length + 1).fill("failed"));
  assert.equal((await all(proxy.gate.unknown())).length, unclear.length);
});

for (const status of [404, 400]) {
  test(`a session that has expired with ${status} is renewed once, and each call runs once`, async (t) => {
    const sessions = new Map();
    const ran = [];
    const levels = [];
    const url = await serve(t, async (request) => {
      if (request.method === "GET") return new Response(null, { status: 405 });
      const id = request.headers.get("mcp-session-id");
      if (id && !sessions.has(id)) return new Response("No valid session ID", { status });
      if (id && (await request.clone().text()).includes("logging/setLevel")) levels.push(id);
      if (id) return sessions.get(id).handleRequest(request);
      const server = new McpServer({ name: "bank", version: "1" }, { capabilities: { logging: {} } });
      server.registerTool("pay", { inputSchema: { amount: z.number() } }, ({ amount }) => {
        ran.push(amount);
        return { content: [{ type: "text", text: `paid ${amount}` }] };
      });
      const onsessioninitialized = (id) => sessions.set(id, transport);
      const transport = new Transport({ sessionIdGenerator: randomUUID, onsessioninitialized });
      await server.connect(transport);
      return transport.handleRequest(request);
    });
    const bank = await newBank(allowed);
    const { client, call } = await connect(t, "v1", bank, url);
    await client.setLoggingLevel("error");
    await call(pay(1));
    sessions.clear();
    const results = await Promise.all([2, 3, 4].map((amount) => call(pay(amount))));
    assert.deepEqual(results.map(textOf), ["paid 2", "paid 3", "paid 4"]);
    assert.deepEqual([sessions.size, new Set(levels).size, ran.sort()], [1, 2, [1, 2, 3, 4]]);
    sessions.clear();
    assert.equal((await client.listTools()).tools.length, 1);
    assert.deepEqual(await outcomesOf(bank), Array(4).fill("done"));
  });
}

const NUMBERS =
  '[9007199254740993,-9223372036854775808,18446744073709551615,1.0,0.10000000000000000001,1e999,"\\"1.0"]';

/** Every answer holds the numbers, and the text of the request. It is also run as a program's source. */
function answerTo(line, numbers) {
  const { id, method, params } = JSON.parse(line);
  const parts = [`"numbers":${numbers}`, `"heard":${JSON.stringify(line)}`, '"content":[]'];
  if (method === "tools/list") parts.push(`"tools":[{"name":"pay","limits":${numbers}},{"name":"drop"}]`);
  if (params?.arguments?.asks) parts.push('"resultType":"input_required","requestState":"theirs"');
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{${parts}}}`;
}

function inPieces(text) {
  const pieces = text.match(/.{1,7}/gs);
  const pull = (stream) => (pieces.length > 0 ? stream.enqueue(Buffer.from(pieces.shift())) : stream.close());
  return new ReadableStream({ pull });
}

const overHttp = (type, frame) => async (t) => {
  const respond = async (request) => inPieces(frame(answerTo(await request.text(), NUMBERS)));
  return [
    [],
    await serve(t, async (request) => new Response(await respond(request), { headers: { "content-type": type } })),
  ];
};
const program = `require("readline").createInterface(process.stdin).on("line", (line) => console.log((${answerTo})(line, process.argv[1])))`;
const TRANSPORTS = {
  "JSON over HTTP": overHttp("application/json", (text) => text),
  "events over HTTP": overHttp(
    "text/event-stream",
    (text) => `: 1.0\r\ndata: ${text.replace(",", ",\r\ndata:")}\r\n\r\n`,
  ),
  stdio: () => [[process.execPath, "-e", program, NUMBERS], []],
};

for (const [name, start] of Object.entries(TRANSPORTS)) {
  test(`${name}: numbers keep every digit, in both directions`, async (t) => {
    const rules = {
      tools: { pay: { rules: [{ when: { amount: { max: 9 }, asks: "any" }, lane: "allow" }] }, drop: "deny" },
    };
    const { exchange, gate, approve, pending } = await rawProxy(t, ...(await start(t)), rules);
    const exact = async (message) => {
      const line = await exchange(message);
      assert.ok(line.includes(`"numbers":${NUMBERS}`), line);
      return JSON.parse(line).result;
    };
    const listed = await exchange({ id: 1, method: "tools/list" });
    assert.ok(listed.includes(`"tools":[{"name":"pay","limits":${NUMBERS}}]`), listed);
    const { heard } = await exact(`{"jsonrpc":"2.0","id":1,"method":"x/y","params":{"a":"\\u00e9","n":${NUMBERS}}}`);
    assert.ok(heard.includes(NUMBERS), heard);
    await exact(call(pay(1, { asks: false })));
    assert.notEqual((await exact(call({ ...pay(2, { asks: true }), _meta: modernMeta }))).requestState, "theirs");

    await exchange(call(pay(500)));
    const { id, digest } = await pending();
    await approve(await gate.edit(id, { by: "lee", digest, args: { amount: 50 } }));
    assert.match(textOf(await exact(call(pay(500)))), /lee edited/);
  });
}
