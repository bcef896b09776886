// Tools that pause in the middle of an execution, and are entered again under the same approval.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { tool } from "@langchain/core/tools";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { Agent, RunState, run } from "@openai/agents";
import { decide, gateTools } from "confirmgate/langchain";
import { gateAgents } from "confirmgate/openai-agents";
import { createAgent } from "langchain";
import { z } from "zod";
import { newScript, scope } from "../support/agents/common.mjs";
import { BUILDS, mockModel } from "../support/agents/langchain.mjs";
import { mockModel as openAiModel } from "../support/agents/openai.mjs";
import { all, setUp } from "../support/gate.mjs";
import { outcomesOf, pay, rawProxy, serveMessages, textOf } from "../support/mcp.mjs";

const yes = { scope, by: "lee", approved: true };
const schema = z.object({});
const scripted = (...steps) => Object.assign(newScript(), { steps });
const count = (entries, event) => entries.filter((entry) => entry.event === event).length;

const RESUMES = {
  "a bare value": (_, value) => value,
  "the interrupt's id": ({ id }, value) => ({ [id]: value }),
};

for (const [kind, build] of Object.entries(BUILDS)) {
  for (const [way, resumeWith] of Object.entries(RESUMES)) {
    describe(`LangChain's ${kind}, resumed by ${way}`, () => {
      function start(gate, execute) {
        const script = scripted([{ id: "1", name: "ask", args: {} }]);
        const tools = gateTools(gate, [tool(execute, { name: "ask", description: "Asks", schema })]);
        const agent = build(mockModel(script.next), tools, new MemorySaver());
        const turn = async (input) =>
          (await agent.invoke(input, { configurable: { thread_id: scope } })).__interrupt__?.[0];
        return {
          script,
          begin: () => turn({ messages: [{ role: "user", content: "Go" }] }),
          resume: (paused, value) => turn(new Command({ resume: resumeWith(paused, value) })),
        };
      }

      for (const lane of ["confirm", "allow", "read"]) {
        test(`a tool in the ${lane} lane gets the answers to its own questions`, async () => {
          const base = await setUp({ policy: { tools: { ask: lane } } });
          const { begin, resume, script } = start(base.gate, () => `${interrupt("colour?")} and ${interrupt("size?")}`);
          let paused = await begin();
          if (lane === "confirm") {
            paused = await resume(paused, "too early");
            await decide(base.gate, paused, yes);
            paused = await resume(paused, "approve");
          }
          assert.equal(paused.value, "colour?");
          // The approval's own lifetime is over.
          base.time.now += 600_000;
          paused = await resume(paused, "red");
          assert.equal(paused.value, "size?");
          assert.equal(await resume(paused, "large"), undefined);
          assert.match(script.heard, /red and large/);
          assert.deepEqual([await outcomesOf(base), await all(base.gate.unknown())], [["done"], []]);
          assert.equal(count(await base.audit(), "requested"), lane === "confirm" ? 1 : 0);
        });
      }

      test("a sub-agent's held call and its own question pause the outer agent", async () => {
        const base = await setUp({ policy: { tools: { ask: "confirm", pay: "confirm" } } });
        const { gate, ran } = base;
        const inner = scripted([{ id: "inner", name: "pay", args: {} }]);
        const paying = tool(() => `paid ${ran.push(interrupt("PIN?"))}`, { name: "pay", description: "Pays", schema });
        const payer = createAgent({ model: mockModel(inner.next), tools: gateTools(gate, [paying]) });
        const { begin, resume, script } = start(gate, async () => {
          const { messages } = await payer.invoke({ messages: "Pay" });
          return messages.at(-2).content;
        });
        let paused = await begin();
        for (const name of ["ask", "pay"]) {
          assert.equal(paused.value.name, name);
          await decide(gate, paused, yes);
          paused = await resume(paused, "approve");
        }
        assert.equal(paused.value, "PIN?");
        assert.equal(await resume(paused, "42"), undefined);
        assert.match(script.heard, /paid 1/);
        assert.deepEqual([ran, await outcomesOf(base)], [["42"], ["done", "done"]]);
      });
    });
  }
}

for (const customOutputExtractor of [undefined, () => "summary"]) {
  test(`OpenAI Agents: an agent as a tool pauses for its own held call, ${customOutputExtractor ? "with" : "without"} an extractor`, async () => {
    const base = await setUp({ policy: { tools: { delegate: "confirm", pay: "confirm" } } });
    const { tool, checked, decide } = gateAgents(base.gate, { scope });
    const paying = tool({ name: "pay", description: "", parameters: schema, execute: () => base.ran.push("paid") });
    const payer = new Agent({
      name: "payer",
      model: openAiModel(scripted([{ id: "inner", args: {} }]).next),
      tools: [paying],
    });
    const script = scripted([{ id: "outer", name: "delegate", args: { input: "Pay" } }]);
    const tools = [checked(payer).asTool({ toolName: "delegate", customOutputExtractor })];
    const agent = checked(new Agent({ name: "boss", model: openAiModel(script.next), tools }));
    let stored;
    let result = await run(agent, "Go");
    for (const name of ["delegate", "pay"]) {
      const state = await RunState.fromString(agent, result.state.toString());
      const [item] = state.getInterruptions();
      assert.deepEqual([item.name, (await decide(state, item, yes)).status], [name, "approved"]);
      stored = state.toString();
      result = await run(agent, await RunState.fromString(agent, stored));
    }
    assert.deepEqual([result.finalOutput, await outcomesOf(base)], ["Done", ["done", "done"]]);
    await run(agent, await RunState.fromString(agent, stored));
    assert.match(script.heard, /already ran/);
    assert.deepEqual(base.ran, ["paid"]);
  });
}

test("MCP: the retry after the user has visited the server's page needs no new approval, and runs once", async (t) => {
  const ran = [];
  let visitsLeft = 2;
  const url = await serveMessages(t, ({ method, params }) => {
    if (method === "tools/list") return { result: { tools: [{ name: "pay" }] } };
    if (visitsLeft-- > 0) return { error: { code: -32042, message: "Sign in first", data: { elicitations: [] } } };
    return { result: { content: [{ type: "text", text: `paid ${ran.push(params.arguments)}` }] } };
  });
  const proxy = await rawProxy(t, [], url);
  const call = (amount) => proxy.send({ id: 1, method: "tools/call", params: pay(amount) });
  await call(500);
  const { id, digest } = await proxy.pending();
  await proxy.approve(await proxy.gate.edit(id, { by: "lee", digest, args: { amount: 50 } }));
  assert.deepEqual((await call(500)).error, { code: -32042, message: "Sign in first", data: { elicitations: [] } });
  assert.match(textOf((await call(6)).result), /Not run yet/);
  assert.equal((await call(500)).error.code, -32042);
  assert.match(textOf((await call(500)).result), /^paid 1 \| lee edited/);
  assert.match(textOf((await call(500)).result), /Not run yet/);
  assert.deepEqual([ran, await outcomesOf(proxy)], [[{ amount: 50 }], ["done"]]);
  assert.equal(count(await proxy.audit(), "suspended"), 2);
});
