// An AI SDK agent whose refund waits for approval, and runs once although it is resumed twice.
// The lines marked + are all that the gate adds.

import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createGate, memoryStore } from "confirmgate"; // +
import { decide, gateTools } from "confirmgate/ai"; // +
import { z } from "zod";

const gate = await createGate({ policy: { tools: { refund: "confirm" } }, store: memoryStore() }); // +

const refund = tool({ inputSchema: z.object({ amount: z.number() }), execute: ({ amount }) => `Refunded ${amount}` });
const tools = gateTools(gate, { refund }, { scope: "chat-7" }); // +

// It asks for a refund, and then repeats what the tool said.
const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const text = prompt.at(-1).content[0].output?.value;
    const call = { type: "tool-call", toolCallId: "1", toolName: "refund", input: '{"amount":30}' };
    const usage = { inputTokens: {}, outputTokens: {} };
    return {
      content: [text ? { type: "text", text } : call],
      finishReason: { unified: text ? "stop" : "tool-calls" },
      usage,
      warnings: [],
    };
  },
});
globalThis.AI_SDK_LOG_WARNINGS = false;

const messages = [{ role: "user", content: "Refund my order" }];
const paused = await generateText({ model, tools, messages, stopWhen: stepCountIs(5) });
const asked = paused.content.find(({ type }) => type === "tool-approval-request");

await decide(gate, asked, { scope: "chat-7", by: "lee", approved: true }); // +
const answer = { type: "tool-approval-response", approvalId: asked.approvalId, approved: true };
messages.push(...paused.response.messages, { role: "tool", content: [answer] });

console.log((await generateText({ model, tools, messages })).text); // prints: Refunded 30
console.log((await generateText({ model, tools, messages })).text); // prints: GateError: Not run again: this action already ran.
