// What an adapter, the MCP proxy and a hook add to a read.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { MemorySaver } from "@langchain/langgraph";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as openai from "@openai/agents";
import canonicalize from "canonicalize";
import { createGate, memoryStore } from "confirmgate";
import { gateTools } from "confirmgate/ai";
import { gateTools as gateLangChain } from "confirmgate/langchain";
import { gateAgents } from "confirmgate/openai-agents";
import * as langchain from "langchain";
import { mockModel as aiModel } from "../pkg-tests/support/agents/ai.mjs";
import { schema } from "../pkg-tests/support/agents/common.mjs";
import { mockModel as langChainModel } from "../pkg-tests/support/agents/langchain.mjs";
import { mockModel as openAiModel } from "../pkg-tests/support/agents/openai.mjs";
import { baselineGate } from "./baseline-gate.mjs";
import { median, report, round } from "./measure.mjs";

const pathOf = (name) => fileURLToPath(import.meta.resolve(name));
const bin = join(pathOf("confirmgate"), "../bin.cjs");
const see = ({ amount }) => `seen ${amount}`;

/** Median microseconds. A gap of 2% is below the drift between rounds, so the sides take turns call by call. */
async function alternate(sides, count) {
  const times = sides.map(() => []);
  for (let n = -count / 2; n < count; n++) {
    for (const index of n % 2 ? sides.keys() : [...sides.keys()].reverse()) {
      const call = await sides[index](n);
      const start = performance.now();
      await call();
      if (n >= 0) times[index].push((performance.now() - start) * 1000);
    }
  }
  return times.map(median);
}

function reportCost(what, [ours, bare, peer], most, peerName) {
  const beside = peer ? `, ${peerName} ${(peer / bare).toFixed(3)}x` : "";
  report(
    what,
    `${round(ours)} µs, bare ${round(bare)} µs: costs ${(ours / bare).toFixed(3)}x${beside}`,
    `at most ${most}x`,
    ours / bare <= most,
  );
}

/** One step: the model calls a tool, and the tool runs. Each side is given a gate or none, the model's calls and the tool. */
const FRAMEWORKS = {
  ...Object.fromEntries(
    ["ai", "ai6"].map((version) => [
      version,
      async (gate, calls, execute) => {
        const [{ generateText, tool }, model] = [await import(version), await aiModel(version, calls)];
        const plain = { pay: tool({ inputSchema: schema, execute }) };
        const tools = gate ? gateTools(gate, plain, { scope: "chat" }) : plain;
        return () => () => generateText({ model, tools, prompt: "Go" });
      },
    ]),
  ),
  "OpenAI Agents"(gate, calls, execute) {
    const { tool } = gate ? gateAgents(gate, { scope: "chat" }) : openai;
    const tools = [tool({ name: "pay", description: "Pays", parameters: schema, execute })];
    return () => {
      const agent = new openai.Agent({
        name: "a",
        model: openAiModel(calls),
        tools,
        toolUseBehavior: "stop_on_first_tool",
      });
      return () => openai.run(agent, "Go");
    };
  },
  LangChain(gate, calls, execute) {
    const plain = [langchain.tool(execute, { name: "pay", schema, returnDirect: true })];
    const tools = gate ? gateLangChain(gate, plain) : plain;
    const agent = langchain.createAgent({ model: langChainModel(calls, 5000), tools, checkpointer: new MemorySaver() });
    return (n) => () => agent.invoke({ messages: "Go" }, { configurable: { thread_id: `chat ${n}` } });
  },
};

async function adapters() {
  for (const [name, setUp] of Object.entries(FRAMEWORKS)) {
    for (const [lane, pay] of Object.entries({ read: "read", allow: { lane: "allow", maxPerHour: 1e6 } })) {
      const gate = await createGate({ policy: { tools: { pay } }, store: memoryStore() });
      let n = 0;
      const calls = () => [{ id: `call ${n}`, args: { to: "ana", amount: n++, currency: "EUR" } }];
      const peer = baselineGate(canonicalize, { pay: "read" });
      const behindPeer = async (args) => (await peer.run({ tool: "pay", args }, see)).value;
      const sides = [
        await setUp(gate, calls, see),
        await setUp(undefined, calls, see),
        await setUp(undefined, calls, behindPeer),
      ];
      reportCost(
        `${name}: a step, ${lane}`,
        await alternate(sides, name === "LangChain" ? 1000 : 3000),
        1.02,
        "a hand-written gate's read",
      );
    }
  }
}

async function proxy(folder, env) {
  const [path, policy] = [join(folder, "small.txt"), join(folder, "policy.yaml")];
  writeFileSync(path, "Hello\n".repeat(20));
  writeFileSync(policy, "tools: { read_text_file: read }");
  const server = [pathOf("@modelcontextprotocol/server-filesystem/dist/index.js"), folder];
  const relay = [pathOf("./probes/relay.mjs"), join(folder, "relay.db"), process.execPath, ...server];
  const clients = [];
  for (const args of [[bin, "mcp", "--policy", policy, "--", process.execPath, ...server], server, relay]) {
    clients.push(new Client({ name: "bench", version: "1" }));
    await clients.at(-1).connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" }));
  }
  const read = (client) => () => async () => {
    if ((await client.callTool({ name: "read_text_file", arguments: { path } })).isError)
      throw new Error("the read failed");
  };
  reportCost(
    "MCP proxy: a small read",
    await alternate(clients.map(read), 3000),
    2,
    "a bare relay with a synced write",
  );
  for (const client of clients) await client.close();
}

async function hook(cwd, env) {
  for (const [tool_name, tool_input] of [
    ["Read", { file_path: join(cwd, "small.txt") }],
    ["Bash", { command: "git log -5 | head" }],
  ]) {
    const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "1", cwd, tool_name, tool_input });
    const node = (args) => () => () => {
      const { status, stdout } = spawnSync(process.execPath, args, { env, input });
      if (status !== 0 || stdout.length > 0) throw new Error("the read did not pass");
    };
    reportCost(`hook: ${tool_name}`, await alternate([node([bin, "hook", "claude-code"]), node(["-e", "0"])], 60), 1.5);
  }
}

export default async function () {
  const [folder, home] = [0, 1].map(() => mkdtempSync(join(tmpdir(), "confirmgate-bench-")));
  await hook(folder, { CONFIRMGATE_HOME: home });
  await proxy(folder, { CONFIRMGATE_HOME: home });
  await adapters();
  for (const made of [folder, home]) rmSync(made, { recursive: true });
}
