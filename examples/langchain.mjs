// A LangChain agent whose refund waits for approval, which a bare "approve" cannot give.
// The lines marked + are all that the gate adds or changes.

import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createGate, memoryStore } from "confirmgate"; // +
import { decide, gateTools } from "confirmgate/langchain"; // +
import { createAgent, tool } from "langchain";
import { z } from "zod";

const gate = await createGate({ policy: { tools: { refund: "confirm" } }, store: memoryStore() }); // +

const refund = tool(({ amount }) => `Refunded ${amount}`, { name: "refund", schema: z.object({ amount: z.number() }) });
const tools = gateTools(gate, [refund]); // +

// It asks for a refund, and then repeats what the tool said.
const model = fakeModel()
  .respondWithTools([{ name: "refund", args: { amount: 30 }, id: "1" }])
  .respond((messages) => new AIMessage(messages.at(-1).text));

const agent = createAgent({ model, tools, checkpointer: new MemorySaver() });
const config = { configurable: { thread_id: "chat-7" } };
const resume = () => agent.invoke(new Command({ resume: { type: "approve" } }), config);

await agent.invoke({ messages: "Refund my order" }, config);
const [asked] = (await resume()).__interrupt__;
console.log("Still waiting:", asked.value.name); // prints: Still waiting: refund

await decide(gate, asked, { scope: "chat-7", by: "lee", approved: true }); // +
console.log((await resume()).messages.at(-1).text); // prints: Refunded 30
