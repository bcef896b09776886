// An OpenAI agent whose refund waits for approval, and runs once although it is resumed twice.
// The lines marked + are all that the gate adds or changes.

import { Agent, RunState, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { createGate, memoryStore } from "confirmgate"; // +
import { gateAgents } from "confirmgate/openai-agents"; // +
import { z } from "zod";

const gate = await createGate({ policy: { tools: { refund: "confirm" } }, store: memoryStore() }); // +
const { tool, decide } = gateAgents(gate, { scope: "chat-7" }); // +

const refund = tool({
  name: "refund",
  description: "Refunds an order",
  parameters: z.object({ amount: z.number() }),
  execute: ({ amount }) => `Refunded ${amount}`,
});

// It asks for a refund, and then repeats what the tool said.
const repeat = modelResponder(({ request }) => [assistantMessage(request.input.at(-1).output.text)]);
const model = new ScriptedModel([[functionCall("refund", { amount: 30 }, { callId: "1" })], repeat, repeat]);
setTracingDisabled(true);

const agent = new Agent({ name: "support", model, tools: [refund] });
const { state, interruptions } = await run(agent, "Refund my order");

await decide(state, interruptions[0], { scope: "chat-7", by: "lee", approved: true }); // +
const stored = state.toString();

console.log((await run(agent, await RunState.fromString(agent, stored))).finalOutput); // prints: Refunded 30
console.log((await run(agent, await RunState.fromString(agent, stored))).finalOutput); // prints: Not run again: this action already ran.
