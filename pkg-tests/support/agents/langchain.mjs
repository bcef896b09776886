import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { tool } from "@langchain/core/tools";
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { decide, gateTools } from "confirmgate/langchain";
import { createAgent } from "langchain";
import { scope, toolsOf } from "./common.mjs";

export function mockModel(next, steps = 30) {
  const model = fakeModel();
  const respond = (messages) =>
    new AIMessage({ content: "", tool_calls: next(messages).map(({ name = "pay", ...call }) => ({ name, ...call })) });
  for (let n = 0; n < steps; n++) model.respond(respond);
  return model;
}

export const BUILDS = {
  agent: (model, tools, checkpointer) => createAgent({ model, tools, checkpointer }),
  graph: (model, tools, checkpointer) =>
    new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addNode("tools", new ToolNode(tools))
      .addEdge("__start__", "model")
      .addConditionalEdges("model", toolsCondition)
      .addEdge("tools", "model")
      .compile({ checkpointer }),
};

export const driver =
  (kind) =>
  (gate, script, execute, streams, setup = {}) => {
    const plain = toolsOf(setup).map(([name, schema]) => tool(execute, { name, description: "Acts", schema }));
    const tools = gateTools(gate, plain, setup.options);
    const config = { configurable: { thread_id: scope }, recursionLimit: 80 };
    const load = (state) =>
      JSON.parse(state, (_, part) => (part?.utf8 === undefined ? part : new TextEncoder().encode(part.utf8)));

    async function turn(input, saved) {
      const saver = Object.assign(new MemorySaver(), saved);
      const agent = BUILDS[kind](mockModel(script.next), tools, saver);
      const interrupts = [];
      if (!streams) interrupts.push(...((await agent.invoke(input, config)).__interrupt__ ?? []));
      else
        for await (const update of await agent.stream(input, { ...config, streamMode: "updates" }))
          interrupts.push(...(update.__interrupt__ ?? []));
      const kept = { saved: { storage: saver.storage, writes: saver.writes }, interrupts };
      const state = JSON.stringify(kept, (_, part) =>
        part instanceof Uint8Array ? { utf8: new TextDecoder().decode(part) } : part,
      );
      return { state, asks: interrupts.map(({ value }) => ({ callId: value.tool_call_id, args: value.args })) };
    }

    return {
      start: () => turn({ messages: [{ role: "user", content: "Go" }] }),
      decide: ({ state }, callId, decision) =>
        decide(
          gate,
          load(state).interrupts.find(({ value }) => value.tool_call_id === callId),
          { scope, by: "lee", ...decision },
        ),
      resume: ({ state }) => turn(new Command({ resume: { type: "approve" } }), load(state).saved),
    };
  };
