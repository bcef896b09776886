import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, test } from "node:test";
import { tool as langChainTool } from "@langchain/core/tools";
import { RunContext, webSearchTool } from "@openai/agents";
import { experimental_toolCaller, generateText, tool, toolSearch } from "ai";
import * as ai from "confirmgate/ai";
import * as langchain from "confirmgate/langchain";
import { gateAgents } from "confirmgate/openai-agents";
import { z } from "zod";
import { mockModel } from "../support/agents/ai.mjs";
import { newScript, schema, scope } from "../support/agents/common.mjs";
import { FRAMEWORKS } from "../support/agents/index.mjs";
import { all, setUp } from "../support/gate.mjs";
import { until } from "../support/until.mjs";

const args = { to: "ana-at-home", amount: 5, currency: "EUR" };

for (const [framework, load] of Object.entries(FRAMEWORKS)) {
  async function start(lane, options, execute = () => "paid") {
    const base = await setUp({ policy: { tools: { pay: lane } } });
    const script = Object.assign(newScript(), { steps: [[{ id: "1", args }]] });
    const record = async (given) => execute(base.ran.push(given));
    const agent = await (await load())(base.gate, script, record, false, { options });
    return { ...base, ...agent, script, turn: await agent.start() };
  }

  describe(framework, () => {
    test("dryRun and a floor of deny run nothing, in any lane", async () => {
      for (const lane of ["read", "allow", "confirm"]) {
        const dry = await start(lane, { dryRun: true });
        assert.match(dry.script.heard, /this was a dry run/);
        assert.deepEqual(
          [dry.ran, dry.turn.asks, (await dry.audit()).map(({ event }) => event)],
          [[], [], ["dry_run"]],
        );
        const denied = await start(lane, { floor: { lane: "deny", reason: "read-only mode" } });
        assert.match(denied.script.heard, /read-only mode/);
        assert.deepEqual([denied.ran, denied.turn.asks], [[], []]);
      }
    });

    test("a floor holds a read, and its request has the purpose, requester, secrets and editable", async () => {
      const floor = { lane: "confirm", reason: "a new user" };
      const options = { floor, purpose: "the rent", requester: "kim", secrets: [args.to], editable: false };
      const { gate, turn, decide, resume, ran } = await start("read", options);
      const [{ id, digest, purpose, requester, reason }] = await all(gate.pending());
      assert.deepEqual([purpose, requester, reason, ran], ["the rent", "kim", "a new user", []]);
      assert.doesNotMatch(JSON.stringify(await gate.review(id)), /ana-at-home/);
      await assert.rejects(gate.edit(id, { by: "lee", digest, args: { ...args, amount: 1 } }), {
        code: "not_editable",
      });
      await assert.rejects(decide(turn, "1", { approved: true, dryRun: true }), { code: "invalid_option" });
      await decide(turn, "1", { approved: true });
      await resume(turn);
      assert.deepEqual(ran, [args]);
    });

    test("ask, ifThrown, mayBeRetry and signal are honoured", async () => {
      const asked = await start("confirm", { ask: () => ({ approved: true, by: "lee" }) });
      assert.deepEqual([asked.turn.asks, asked.ran], [[], [args]]);
      const thrown = await start("allow", { ifThrown: "unknown" }, () => Promise.reject(new Error("timed out")));
      assert.equal((await all(thrown.gate.unknown())).length, 1);
      const repeated = await start("allow", { mayBeRetry: false });
      repeated.script.steps = [[{ id: "2", args }]];
      assert.equal((await repeated.start()).asks.length, 1);
      let ran = false;
      await start("allow", { signal: AbortSignal.abort() }, () => (ran = true)).catch(() => {});
      assert.equal(ran, false);
    });
  });
}

test("an option that cannot be honoured throws at once", async () => {
  const { gate } = await setUp({ policy: { tools: { web_search: "read" } } });
  class Options {
    scope = scope;
    get dryRun() {
      return true;
    }
  }
  const bad = [
    { dryrun: true },
    { dryRun: "yes" },
    { floor: "deny" },
    { token: "t" },
    { callId: "1" },
    { schema },
    { editSchema: schema },
    { scope: "" },
  ];
  const adapters = [
    (options, tools = {}) => ai.gateTools(gate, tools, options),
    (options, tools = {}) => langchain.gateTools(gate, Object.values(tools), options),
    (options, tools = {}) => gateAgents(gate, options).checked(Object.values(tools)),
  ];
  const hosted = { web_search: webSearchTool() };
  for (const make of adapters) {
    for (const options of [...bad.map((more) => ({ scope, ...more })), new Options(), scope, null])
      assert.throws(() => make(options), { code: "invalid_option" });
    make({ scope }, hosted);
    assert.throws(() => make({ scope, dryRun: true }, hosted), /dryRun cannot apply/);
    assert.throws(() => make({ scope, floor: { lane: "deny", reason: "no" } }, hosted), /floor cannot apply/);
  }
  await assert.rejects(gateAgents(gate, { scope }).request({}, { scope, reveal: true }), /"reveal" is not an option/);
});

test("a side effect that throws after an abort has an unknown outcome", async () => {
  const calls = {
    ai: (gate, execute, abortSignal) =>
      ai.gateTools(gate, { pay: { execute } }, { scope }).pay.execute(args, { toolCallId: "1", abortSignal }),
    "ai, streaming": (gate, work, abortSignal) => {
      async function* execute() {
        yield await work();
      }
      return all(
        ai.gateTools(gate, { pay: { execute } }, { scope }).pay.execute(args, { toolCallId: "1", abortSignal }),
      );
    },
    "OpenAI Agents": (gate, execute, signal) =>
      gateAgents(gate, { scope })
        .tool({ name: "pay", description: "", parameters: schema, execute })
        .invoke(new RunContext(), JSON.stringify(args), { signal }),
    // LangChain itself rejects, while the function goes on.
    LangChain: (gate, work, signal) => {
      const execute = () => work().catch(() => new Promise(() => {}));
      return langchain
        .gateTools(gate, [langChainTool(execute, { name: "pay", schema })], { scope })[0]
        .invoke(args, { signal });
    },
  };
  for (const [name, call] of Object.entries(calls)) {
    const { gate, audit } = await setUp({ policy: { tools: { pay: "allow" } } });
    const stop = new AbortController();
    let hasStarted = false;
    async function work() {
      hasStarted = true;
      await once(stop.signal, "abort");
      throw stop.signal.reason;
    }
    const aborted = assert.rejects(call(gate, work, stop.signal), { name: "AbortError" });
    await until(() => hasStarted);
    stop.abort();
    await aborted;
    assert.deepEqual([(await all(gate.unknown())).length, (await audit()).at(-1).event], [1, "started"], name);
  }
});

describe("ai 7, code mode", () => {
  const hide = () => Promise.reject(new Error("Host tool failed."));

  async function start(policy, copy = (tool) => tool) {
    const base = await setUp({ policy });
    const script = newScript();
    const inputSchema = z.object({ js: z.string() });
    /** Like the SDK's own, it refuses a nested call that wants to pause, and hides what one throws. */
    const bind = ({ pay }) =>
      tool({
        inputSchema,
        async execute({ js }, call) {
          base.ran.push(js);
          const nested = { ...call, toolCallId: `${call.toolCallId}:tool-1` };
          return (await pay.needsApproval(args, nested)) ? "it cannot pause" : pay.execute(args, nested).catch(hide);
        },
      });
    const code = experimental_toolCaller(tool({ inputSchema, execute: () => "unbound" }), { type: "local", bind });
    const pay = tool({ inputSchema: schema, execute: () => `receipt ${base.ran.push("paid")}` });
    const tools = ai.gateTools(base.gate, { code: copy(code), pay }, { scope });
    async function runCode(id) {
      script.steps = [[{ id, name: "code", args: { js: "pay()" } }]];
      const model = await mockModel("ai", script.next);
      const { content } = await generateText({
        model,
        tools,
        prompt: "Go",
        experimental_toolCallers: { pay: ["code"] },
      });
      const { output, error, type } = content.at(-1);
      return output ?? error?.message ?? type;
    }
    return { ...base, runCode };
  }

  test("the bound tool is gated", async () => {
    const denied = await start({ tools: { code: "deny", pay: "allow" } }, (tool) => ({
      ...tool,
      experimental_toolCaller: tool.experimental_toolCaller,
    }));
    assert.match(await denied.runCode("1"), /policy tools.code denies this/);
    assert.deepEqual(denied.ran, []);
    const held = await start({ tools: { code: "confirm", pay: "allow" } });
    assert.deepEqual([await held.runCode("1"), held.ran], ["tool-approval-request", []]);
  });

  test("a call that the code makes is held, and runs once when it is repeated after approval", async () => {
    const { runCode, gate, approve, ran } = await start({ tools: { code: "read", pay: "confirm" } });
    assert.match(await runCode("1"), /Not run yet/);
    await approve((await all(gate.pending()))[0]);
    assert.match(await runCode("2"), /receipt/);
    assert.match(await runCode("3"), /already ran/);
    assert.deepEqual(ran, ["pay()", "pay()", "paid", "pay()"]);
  });

  test("a tool search, which the SDK runs itself, has to be a read", async () => {
    const { gate } = await setUp({ policy: { tools: { "*": "confirm", find: "read" } } });
    assert.throws(() => ai.gateTools(gate, { search: toolSearch() }, { scope }), /"search" does not run through/);
    ai.gateTools(gate, { find: toolSearch() }, { scope });
  });
});
