export const FRAMEWORKS = {
  "ai 7": async () => (await import("./ai.mjs")).driver("ai"),
  "ai 6": async () => (await import("./ai.mjs")).driver("ai6"),
  "OpenAI Agents": async () => (await import("./openai.mjs")).driver,
  LangChain: async () => (await import("./langchain.mjs")).driver("agent"),
  LangGraph: async () => (await import("./langchain.mjs")).driver("graph"),
};
