import { Agent, run } from "@openai/agents";
import { generateText, type LanguageModel, tool } from "ai";
import { generateText as generateText6, type LanguageModel as LanguageModel6, tool as tool6 } from "ai6";
import type { Gate } from "confirmgate";
import { decide, gateTools } from "confirmgate/ai";
import { decide as decideInterrupt, gateTools as gateLangChain } from "confirmgate/langchain";
import { gateAgents } from "confirmgate/openai-agents";
import { postgresStore } from "confirmgate/postgres";
import { redisStore } from "confirmgate/redis";
import { createAgent, tool as langChainTool } from "langchain";
import pg from "pg";
import { createClient, createCluster } from "redis";
import { z } from "zod";

declare const [gate, model, model6]: [Gate, LanguageModel, LanguageModel6];
const schema = z.object({ amount: z.number() });
const decision = { scope: "chat", by: "lee", approved: true };

const tools = gateTools(
  gate,
  { pay: tool({ inputSchema: schema, execute: ({ amount }) => ({ paid: amount }) }) },
  { scope: "chat" },
);
const result = await generateText({ model, tools, prompt: "" });
result.staticToolResults[0].output.paid satisfies number;
// @ts-expect-error
result.staticToolResults[0].output.owed;
for (const part of result.content) if (part.type === "tool-approval-request") await decide(gate, part, decision);

const tools6 = gateTools(
  gate,
  { pay: tool6({ inputSchema: schema, execute: ({ amount }) => amount }) },
  { scope: "chat" },
);
(await generateText6({ model: model6, tools: tools6, prompt: "" })).staticToolResults[0].output satisfies number;

const gated = gateAgents(gate, (context: { chat: string }) => ({ scope: context.chat }));
const pay = gated.tool({
  name: "pay",
  description: "",
  parameters: schema,
  execute: ({ amount }) => amount satisfies number,
});
const { state, interruptions } = await run(new Agent({ name: "a", tools: gated.checked([pay]) }), "");
await gated.decide(state, interruptions[0], decision);
gated.checked(new Agent<{ chat: string }>({ name: "b", tools: [pay] })).asTool({});
gateTools(gate, {}, { scope: "chat", dryRun: true, floor: { lane: "deny", reason: "closed" } });
// @ts-expect-error
gateTools(gate, {}, { scope: "chat", token: "" });

const [typed] = gateLangChain(gate, [langChainTool(({ amount }) => amount, { name: "pay", schema })]);
await typed.invoke({ amount: 1 });
// @ts-expect-error
await typed.invoke({ amount: "1" });
const paused = await createAgent({ model: "any", tools: gateLangChain(gate, [typed]) }).invoke({ messages: [] });
for (const asked of paused.__interrupt__ ?? []) await decideInterrupt(gate, asked, decision);

postgresStore(new pg.Pool());
redisStore(createClient());
redisStore(createCluster({ rootNodes: [] }));
