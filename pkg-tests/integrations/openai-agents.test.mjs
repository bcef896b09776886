import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Agent, handoff, MCPServerStdio, RunContext, RunState, run, toolNamespace } from "@openai/agents";
import { gateAgents } from "confirmgate/openai-agents";
import { z } from "zod";
import { newScript, scope } from "../support/agents/common.mjs";
import { mockModel } from "../support/agents/openai.mjs";
import { all, newFolder, setUp } from "../support/gate.mjs";
import { BANK, outcomesOf } from "../support/mcp.mjs";

const yes = { scope, by: "lee", approved: true };

async function start(tools) {
  const base = await setUp({ policy: { tools } });
  const gated = gateAgents(base.gate, { scope });
  const script = newScript();
  const newTool = (name, parameters = z.object({})) =>
    gated.tool({ name, description: "", parameters, execute: () => `ran ${base.ran.push(name)}` });
  let calls = 0;
  /** Has the model make one call. */
  function propose(agent, name, args = {}, namespace = undefined) {
    script.steps = [[{ id: `call${++calls}`, name, args, namespace }]];
    return run(agent, "Go");
  }
  /** Approves the first interruption of a stored run, and gives the text of its state. */
  async function approveStored(agent, { state: paused }) {
    const state = await RunState.fromString(agent, paused.toString());
    assert.equal((await gated.decide(state, state.getInterruptions()[0], yes)).status, "approved");
    return state.toString();
  }
  const resume = async (agent, text) => run(agent, await RunState.fromString(agent, text));
  return { ...base, ...gated, script, model: mockModel(script.next), newTool, propose, approveStored, resume };
}

test("a tool in a namespace has its full name, and its bare name can only tighten", async () => {
  const { checked, model, newTool, propose, script, ran, approveStored, resume, audit } = await start({
    "*": "allow",
    "prod.reset": "deny",
    "prod.deploy": "confirm",
    wipe: "deny",
    "test.wipe": "allow",
  });
  const shared = ["reset", "wipe"].map((name) => newTool(name));
  const inSpace = (name, more) => toolNamespace({ name, description: name, tools: [...shared, more] });
  const prod = inSpace("prod", newTool("deploy", z.object({ tag: z.string().trim() })));
  const tools = checked([...prod, ...inSpace("test", newTool("deploy"))]);
  const agent = new Agent({ name: "ops", model, tools });
  for (const [name, namespace] of [["reset", "prod"], ["prod.reset"], ["wipe", "prod"]]) {
    await propose(agent, name, {}, namespace);
    assert.match(script.heard, /Not run: policy tools.* denies/);
  }
  assert.match(await prod[0].invoke(new RunContext(), "{}"), /Not run/);
  await propose(agent, "reset", {}, "test");
  await propose(agent, "wipe", {}, "test");
  await resume(agent, await approveStored(agent, await propose(agent, "deploy", { tag: " v1 " }, "prod")));
  assert.deepEqual(ran, ["reset", "wipe", "deploy"]);
  const started = (await audit()).filter(({ event }) => event === "started").map(({ tool }) => tool);
  assert.deepEqual(started, ["test.reset", "test.wipe", "prod.deploy"]);
});

test("a name that the SDK changes is still denied as it was written, and bad input opens no request", async () => {
  const { model, newTool, propose, ran, gate } = await start({ "*": "confirm", "drop-table": "deny" });
  const agent = new Agent({
    name: "ops",
    model,
    tools: [newTool("drop-table"), newTool("pay", z.object({ n: z.number() }))],
  });
  assert.deepEqual((await propose(agent, "drop_table")).interruptions, []);
  assert.deepEqual((await propose(agent, "pay", { n: "1" })).interruptions, []);
  assert.deepEqual([ran, await all(gate.pending())], [[], []]);
});

async function startBank(t, options) {
  const log = join(newFolder(), "log");
  writeFileSync(log, "");
  const server = new MCPServerStdio({
    name: "bank",
    command: BANK[0],
    args: BANK.slice(1),
    env: { LOG: log },
    ...options,
  });
  await server.connect();
  t.after(() => server.close());
  return { mcpServers: [server], logged: () => readFileSync(log, "utf8") };
}

for (const options of [{}, { useStructuredContent: true, cacheToolsList: true }]) {
  test(`the tools of mcpServers are gated, with ${JSON.stringify(options)}`, async (t) => {
    const { mcpServers, logged } = await startBank(t, options);
    const base = await start({ look: "read", drop: "deny", pay: "confirm", crash: "allow", transfer: "allow" });
    const { checked, model, propose, script, approveStored, resume, gate, approve } = base;
    const agent = checked(new Agent({ name: "teller", model, mcpServers }));
    await propose(agent, "look");
    assert.match(script.heard, /seen/);
    await propose(agent.clone({ name: "copy" }), "drop");
    assert.match(script.heard, /policy tools.drop denies/);

    const approved = await approveStored(agent, await propose(agent, "pay", { amount: 5 }));
    assert.equal(logged(), "");
    await resume(agent, approved);
    await resume(agent, approved);
    assert.match(script.heard, /already ran/);

    const { state, interruptions } = await propose(agent, "pay", { amount: 500 });
    const [{ id, digest }] = await all(gate.pending());
    await approve(await gate.edit(id, { by: "lee", digest, args: { amount: 50 } }));
    state.approve(interruptions[0]);
    await run(agent, state);
    assert.match(script.heard, /paid 50.*lee edited/);
    assert.equal(logged(), '{"amount":5}\n{"amount":50}\n');

    await propose(agent, "transfer", { amount: "many" });
    assert.deepEqual((await outcomesOf(base)).slice(-2), ["done", "failed"]);
    await propose(agent, "crash").catch(() => {});
    assert.deepEqual(
      (await all(gate.unknown())).map(({ tool }) => tool),
      ["crash"],
    );
  });
}

test("mcpServers cannot slip past checked, under a prefix or behind a handoff", async (t) => {
  const { mcpServers, logged } = await startBank(t);
  const { checked, model, newTool, propose, script, gate } = await start({
    "*": "allow",
    drop: "deny",
    pay: "confirm",
  });
  const unseen = new Agent({ name: "teller", model, mcpServers, tools: checked([newTool("note")]) });
  await assert.rejects(propose(unseen, "drop"), /mcpServers of "teller" do not run through the gate/);

  const teller = new Agent({ name: "teller", model, mcpServers, mcpConfig: { includeServerInToolNames: true } });
  const front = checked(new Agent({ name: "front", model, handoffs: [handoff(teller)] }));
  script.steps = [[{ id: "a", name: "transfer_to_teller", args: {} }], [{ id: "b", name: "mcp_bank__drop", args: {} }]];
  await run(front, "Go");
  assert.match(script.heard, /policy tools.drop denies/);
  assert.equal((await propose(teller, "mcp_bank__pay", { amount: 1 })).interruptions.length, 1);
  assert.equal(logged(), "");

  assert.throws(() => gateAgents(gate, { scope: "other" }).checked(front), /already gated by another/);
  front.tools.push({ type: "hosted_tool", name: "code_interpreter" });
  await assert.rejects(run(front, "Go"), /"code_interpreter" does not run through the gate/);
});

test("an agent as a tool is denied or held like any other, and runs once", async () => {
  const base = await start({ purge: "deny", research: "confirm" });
  const { checked, model, propose, script, approveStored, resume, ran } = base;
  const inner = new Agent({ name: "inner", model: mockModel((input) => (ran.push(input[0].content) ? [] : [])) });
  const tools = checked(["purge", "research"].map((toolName) => inner.asTool({ toolName })));
  const agent = new Agent({ name: "outer", model, tools });
  await propose(agent, "purge", { input: "all" });
  assert.match(script.heard, /policy tools.purge denies/);
  const approved = await approveStored(agent, await propose(agent, "research", { input: "rates" }));
  assert.deepEqual(ran, []);
  await resume(agent, approved);
  await resume(agent, approved);
  assert.match(script.heard, /already ran/);
  assert.deepEqual([ran, await outcomesOf(base)], [["rates"], ["done"]]);
});
