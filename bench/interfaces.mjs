// The other ways in. These have no target; each is timed beside the least that it could cost.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import canonicalize from "canonicalize";
import { createGate, memoryStore } from "confirmgate";
import { baselineGate } from "./baseline-gate.mjs";
import { cycle, cycles } from "./cycle.mjs";
import { email, mixedText } from "./inputs.mjs";
import { race, report, reportRatio, round } from "./measure.mjs";

const tools = { act: "confirm", look: "read" };
const inTurn = (call) => async (inputs) => {
  for (const input of inputs) await call(input);
};
const reads = (gate) => inTurn((args) => gate.run({ tool: "look", args }, (ran) => ran));

function reportCost(what, [ours, floor], name) {
  report(what, `${round(ours)} µs, ${name} ${round(floor)} µs: costs ${round(ours / floor)}x`);
}

async function inMemory() {
  const ours = () => createGate({ policy: { tools }, store: memoryStore() });
  const baseline = () => baselineGate(canonicalize, tools);
  reportRatio(
    "read, 150 B",
    await race([async () => reads(await ours()), () => reads(baseline())], email, 20_000),
    "baseline",
  );
  const scoped = (gate) => inTurn((args) => cycle(gate, args, { scope: "chat", callId: args.to }));
  const times = await race([async () => scoped(await ours()), () => cycles(baseline())], email, 10_000);
  reportRatio("cycle by scope and call id, 150 B", times, "baseline");
}

async function overHttp() {
  const server = createServer((request, response) => request.resume().on("end", () => response.end("ok")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const policy = { tools: { fetch: { inspect: "http", hosts: [host] } } };
  const gate = await createGate({ policy, store: memoryStore(), ask: () => ({ approved: true, by: "lee" }) });
  const sides = [gate.fetch, fetch].map(
    (send) => () => inTurn(async (init) => (await send(`http://${host}/`, init)).text()),
  );
  const post = (body) => (n) => ({ method: "POST", body: body(n) });
  for (const [name, init, perRound] of [
    ["GET", (n) => ({ headers: { authorization: `Bearer ${n}` } }), 500],
    ["POST, 150 B", post((n) => JSON.stringify(email(n))), 500],
    ["POST, 1 MB of text", post((n) => mixedText(1e6)(n).content), 10],
    ["POST, 1 MB of bytes", post(() => randomBytes(1e6)), 10],
  ]) {
    reportCost(`gate.fetch ${name}`, await race(sides, init, perRound), "fetch");
  }
  server.close().closeAllConnections();
}

export default async function () {
  await inMemory();
  await overHttp();
}
