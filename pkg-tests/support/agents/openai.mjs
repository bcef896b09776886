import { Agent, RunState, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { gateAgents } from "confirmgate/openai-agents";
import { scope, toolsOf } from "./common.mjs";

setTracingDisabled(true);

export function mockModel(next) {
  const respond = modelResponder(({ request }) => {
    model.enqueue(respond);
    const calls = next(request.input).map(({ id, args, name = "pay", namespace }) =>
      functionCall(name, args, { callId: id, namespace }),
    );
    return calls.length > 0 ? calls : [assistantMessage("Done")];
  });
  // Enough for runs that overlap.
  const model = new ScriptedModel(Array(4).fill(respond));
  return model;
}

export function driver(gate, script, execute, stream, setup = {}) {
  const gated = gateAgents(gate, (context) => ({ scope: context.chat, ...setup.options }));
  const tools = gated.checked(
    toolsOf(setup).map(([name, parameters]) => gated.tool({ name, description: "Acts", parameters, execute })),
  );
  const agent = new Agent({ name: "payer", model: mockModel(script.next), tools });
  const itemOf = (state, callId) => state.getInterruptions().find(({ rawItem }) => rawItem.callId === callId);

  async function turn(input) {
    const result = await run(agent, input, { stream, ...(typeof input === "string" && { context: { chat: scope } }) });
    if (stream) for await (const _ of result);
    await result.completed;
    const asks = result.interruptions.map(async (item) => ({
      callId: item.rawItem.callId,
      args: (await gated.request(item, { scope }))?.args,
    }));
    return { state: result.state.toString(), asks: await Promise.all(asks) };
  }

  return {
    start: () => turn("Go"),
    async decide(turn, callId, decision) {
      const state = await RunState.fromString(agent, turn.state);
      return gated.decide(state, itemOf(state, callId), { scope, by: "lee", ...decision });
    },
    async resume({ state: text, asks }, answers = {}) {
      const state = await RunState.fromString(agent, text);
      for (const { callId } of asks) {
        const { approved = true, reason } = answers[callId] ?? {};
        if (approved) state.approve(itemOf(state, callId), { alwaysApprove: false });
        else state.reject(itemOf(state, callId), { message: reason });
      }
      return turn(state);
    },
  };
}
