// Shapes that nothing was tuned to, at two sizes, through each interface. Ten times the input should take ten times as long.

import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import canonicalize from "canonicalize";
import { createGate, memoryStore } from "confirmgate";
import { gateTools } from "confirmgate/ai";
import { sqliteStore } from "confirmgate/sqlite";
import { baselineGate } from "./baseline-gate.mjs";
import { cycle } from "./cycle.mjs";
import { median, race, report, round } from "./measure.mjs";

const list = (length, make) => Array.from({ length }, (_, index) => make(index));
const chain = (depth, leaf) => (depth === 0 ? leaf : { [`n${depth}`]: [chain(depth - 1, leaf)] });
const SIZES = [100_000, 1_000_000];
const SHAPES = {
  wide: (bytes, n) => Object.fromEntries(list(bytes / 20, (i) => [`k${(i * 2_654_435_761 + n) % 2 ** 32}`, i])),
  numbers: (bytes, n) => list(bytes / 20, (i) => Math.tan(n + i)),
  deep: (bytes, n) => list(bytes / 500, (i) => chain(50, n + i)),
  "CJK and emoji": (bytes, n) => n + "請求書を確認👩‍👩‍👧 한글\n".repeat(bytes / 45),
};

const ECHO = `require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = { initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: [{ name: "look", inputSchema: { type: "object" } }] } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? { content: [] } }));
})`;

async function interfaces(folder, cleanUps) {
  const policy = { tools: { act: "confirm", look: "read" } };
  const open = (more) => createGate({ policy, store: memoryStore(), ...more });
  const [inMemory, onFile] = [
    await open(),
    await open({ store: sqliteStore(join(folder, "bench.db")), secret: crypto.randomUUID() }),
  ];
  const asking = await open({ ask: () => ({ approved: true, by: "lee" }) });
  const baseline = baselineGate(canonicalize, policy.tools);
  const server = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { look } = gateTools(inMemory, { look: { execute() {} } }, { scope: "chat" });

  const [bin, env] = [
    fileURLToPath(new URL("bin.cjs", import.meta.resolve("confirmgate"))),
    { CONFIRMGATE_HOME: folder },
  ];
  writeFileSync(join(folder, "policy.yaml"), JSON.stringify(policy));
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [bin, "mcp", "--", process.execPath, "-e", ECHO],
      env,
    }),
  );
  cleanUps.push(
    () => client.close(),
    () => server.close().closeAllConnections(),
    () => onFile.close(),
  );
  const hook = (tool_input) => JSON.stringify({ session_id: "1", cwd: tmpdir(), tool_name: "look", tool_input });
  const passes = (hasPassed) => hasPassed || Promise.reject(new Error("the read did not pass"));

  return {
    "baseline's cycle": (args) => cycle(baseline, args),
    cycle: (args) => cycle(inMemory, args),
    "cycle on SQLite": (args) => cycle(onFile, args),
    "hold and review": async (args) => inMemory.review((await inMemory.hold({ tool: "act", args })).request.id),
    "approved gate.fetch": (args) =>
      asking.fetch(`http://127.0.0.1:${server.address().port}`, { method: "POST", body: JSON.stringify(args) }),
    "adapter's read": (args) => look.execute(args, { toolCallId: "1" }),
    "proxy's read": async (args) => passes(!(await client.callTool({ name: "look", arguments: args })).isError),
    "hook's read": (args) =>
      passes(spawnSync(process.execPath, [bin, "hook", "codex"], { env, input: hook(args) }).status === 0),
  };
}

async function rules() {
  const decisions = (count) => async () => {
    const rules = list(count, (n) => ({ when: { order: { equals: `A${n}` }, amount: { max: n } }, lane: "allow" }));
    const gate = await createGate({ policy: { tools: { pay: { rules } } }, store: memoryStore() });
    return (actions) => actions.map(gate.classify);
  };
  const times = await race(
    [100, 1000, 10_000].map(decisions),
    (n) => ({ tool: "pay", args: { order: `A${n % 997}`, amount: n } }),
    200,
    5,
  );
  report("100, 1,000 and 10,000 rules", `${times.map(round).join(", ")} µs`);
}

export default async function () {
  const [folder, cleanUps] = [mkdtempSync(join(tmpdir(), "confirmgate-bench-")), []];
  console.log(`Milliseconds for 100 KB and 1 MB of: ${Object.keys(SHAPES).join(" | ")}`);
  for (const [name, call] of Object.entries(await interfaces(folder, cleanUps))) {
    const cells = [];
    for (const shape of Object.values(SHAPES)) {
      const pair = [];
      for (const bytes of SIZES) {
        const times = [];
        for (const args of list(9, (n) => JSON.parse(JSON.stringify({ value: shape(bytes, n) })))) {
          const start = performance.now();
          await call(args);
          times.push(performance.now() - start);
        }
        pair.push(Number(median(times.slice(2)).toPrecision(2)));
      }
      cells.push(pair.join(", "));
    }
    report(name, cells.join(" | "));
  }
  await rules();
  for (const cleanUp of cleanUps) await cleanUp();
  rmSync(folder, { recursive: true, maxRetries: 5 });
}
