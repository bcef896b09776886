import { decide, gateTools } from "confirmgate/ai";
import { scope, toolsOf } from "./common.mjs";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** The SDK refuses an approved call whose stored input has lost its Date. */
const load = (state) =>
  JSON.parse(state, (key, value) => (key === "input" && value.when ? { when: new Date(value.when) } : value));

export async function mockModel(version, next) {
  const {
    MockLanguageModelV3,
    MockLanguageModelV4 = MockLanguageModelV3,
    simulateReadableStream,
  } = await import(`${version}/test`);
  function doGenerate({ prompt }) {
    const calls = next(prompt).map(({ id, args, name = "pay" }) => ({
      type: "tool-call",
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(args),
    }));
    return { content: calls, finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop" }, usage, warnings: [] };
  }
  function doStream(options) {
    const { content, finishReason } = doGenerate(options);
    return { stream: simulateReadableStream({ chunks: [...content, { type: "finish", finishReason, usage }] }) };
  }
  return new MockLanguageModelV4({
    doGenerate: async (options) => doGenerate(options),
    doStream: async (options) => doStream(options),
  });
}

export const driver =
  (version) =>
  async (gate, script, execute, streams, setup = {}) => {
    const { generateText, streamText, stepCountIs, tool } = await import(version);
    const model = await mockModel(version, script.next);
    const plain = toolsOf(setup).map(([name, inputSchema]) => [name, tool({ inputSchema, execute })]);
    const tools = gateTools(gate, Object.fromEntries(plain), { scope, ...setup.options });

    async function turn(messages) {
      const options = { model, tools, messages, stopWhen: stepCountIs(40), maxRetries: 0 };
      let failure;
      const result = streams
        ? streamText({ ...options, onError: ({ error }) => (failure = error) })
        : await generateText(options);
      await result.consumeStream?.();
      if (failure) throw failure;
      const added = (await result.responseMessages) ?? (await result.response).messages;
      const asked = (await result.content).filter(({ type }) => type === "tool-approval-request");
      return {
        state: JSON.stringify([...messages, ...added]),
        asks: asked.map(({ toolCall }) => ({ callId: toolCall.toolCallId, args: toolCall.input })),
      };
    }
    const partOf = (state, type, callId) =>
      load(state)
        .flatMap(({ content }) => content)
        .findLast((part) => part.type === type && part.toolCallId === callId);

    return {
      start: () => turn([{ role: "user", content: "Go" }]),
      decide: ({ state }, callId, decision) =>
        decide(gate, partOf(state, "tool-call", callId), { scope, by: "lee", ...decision }),
      resume({ state, asks }, answers = {}) {
        const content = asks.map(({ callId }) => ({
          type: "tool-approval-response",
          approvalId: partOf(state, "tool-approval-request", callId).approvalId,
          approved: true,
          ...answers[callId],
        }));
        return turn([...load(state), { role: "tool", content }]);
      },
    };
  };
