// The tools of an agent's `mcpServers`. The SDK's tool turns a failure into text, so the approval is spent one step
// further in, at the server's `callTool`, where the true outcome can be seen.

import type { Agent, FunctionTool, MCPServer } from "@openai/agents";
import { copyWith, reasonOf } from "../common.js";
import { namedError } from "../grant.js";
import { jsonSchema } from "../json-schema.js";
import { misuse } from "../options.js";
import { type Calls, nameOf, type ToolCall } from "./calls.js";

type Content = unknown[] & { isError?: boolean };
type Result = { content: Content; isError?: boolean | undefined };
type CallTool = (name: string, args: unknown, meta: unknown, options?: { signal?: AbortSignal }) => Promise<unknown>;

/** The MCP client's own codes for a closed connection and a timeout. */
const UNANSWERED = [-32000, -32001];
const URL_ELICITATION_REQUIRED = -32042;

/** The calls in progress. Each has a signal of its own, which is all that the SDK passes on to the server. */
const inProgress = new WeakMap<AbortSignal, ToolCall>();

const text = (text: string) => ({ type: "text", text });

async function callThroughGate(
  calls: Calls,
  send: (args: unknown) => Promise<Result>,
  [serverName, args, , options]: Parameters<CallTool>,
): Promise<Result> {
  const call = options?.signal && inProgress.get(options.signal);
  if (!call) throw misuse(`the call of ${JSON.stringify(serverName)} did not come through the gate`);
  const grant = await calls.begin({ ...call, aliases: [...call.aliases, serverName] });
  if (grant.status !== "granted") return { content: [text(reasonOf(grant))], isError: true };
  // The SDK's `args` are those that were shown, less the nulls with which a strict schema leaves a field out.
  const result = await send(grant.edited ? grant.args : args).catch(async (error) => {
    const { code } = Object(error);
    const wasAnswered = Number.isInteger(code) && code < 0 && !UNANSWERED.includes(code);
    const ending = code === URL_ELICITATION_REQUIRED ? "suspended" : undefined;
    await grant.finish(error ?? new Error(), wasAnswered ? ending : "unknown");
    throw error;
  });
  await grant.finish((result.isError ?? result.content.isError) ? namedError("ToolError") : undefined);
  return grant.edited ? { ...result, content: [...result.content, text(grant.edited.reason)] } : result;
}

/** A view of the server whose calls go through the gate. `listed` collects the names of its tools. */
function gatedServer(calls: Calls, server: MCPServer, listed: Set<string>): MCPServer {
  const real = server as unknown as Record<"callTool" | "callToolResult", CallTool>;
  const overrides: Record<PropertyKey, unknown> = {
    async listTools() {
      const tools = await server.listTools();
      for (const { name } of tools) listed.add(name);
      return tools;
    },
    async callTool(...given: Parameters<CallTool>) {
      const [name, , meta, options] = given;
      const send = async (args: unknown) => ({ content: (await real.callTool(name, args, meta, options)) as Content });
      return (await callThroughGate(calls, send, given)).content;
    },
    callToolResult(...given: Parameters<CallTool>) {
      const [name, , meta, options] = given;
      const send = (args: unknown) => real.callToolResult(name, args, meta, options) as Promise<Result>;
      return callThroughGate(calls, send, given);
    },
  };
  return new Proxy(server, {
    get(_, key) {
      const member = Reflect.get(server, key);
      if (typeof member !== "function") return member;
      return Object.hasOwn(overrides, key) ? overrides[key] : member.bind(server);
    },
  });
}

function gatedTool(calls: Calls, tool: FunctionTool, listed: Set<string>): FunctionTool {
  const editSchema = jsonSchema(Object(tool.parameters));
  // The SDK puts underscores for other signs in a server's name for a tool, and may add a prefix.
  const isOwn = (name: string) => `__${tool.name}`.endsWith(`__${name.replace(/[^a-zA-Z\d]/g, "_")}`);
  const common = () => ({ aliases: [tool.name, ...[...listed].filter(isOwn)], editSchema, needsApproval: false });
  return {
    ...tool,
    needsApproval(run, args, callId) {
      return calls.hold({ ...common(), name: nameOf(this, tool), args, run, callId });
    },
    async invoke(run, input, details = {}) {
      const signal = AbortSignal.any(details.signal ? [details.signal] : []);
      const callId = details.toolCall?.callId;
      inProgress.set(signal, { ...common(), name: nameOf(this, tool), args: JSON.parse(input), run, callId, signal });
      return tool.invoke(run, input, copyWith(details, { signal }));
    },
  };
}

/** Changes the agent, so that the tools that its servers list at each turn are gated. */
export function gateMcpServers(calls: Calls, agent: Agent): void {
  const { getMcpTools } = agent;
  const listed = new Set<string>();
  agent.getMcpTools = async (...given) => {
    const mcpServers = agent.mcpServers.map((server) => gatedServer(calls, server, listed));
    const tools = await getMcpTools.apply(Object.assign(Object.create(agent), { mcpServers }), given);
    return tools.map((tool) => gatedTool(calls, tool as FunctionTool, listed));
  };
}
