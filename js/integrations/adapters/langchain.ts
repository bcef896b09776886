// For LangChain's agents and LangGraph's tool nodes.

import { isDirectToolOutput, ToolMessage } from "@langchain/core/messages";
import { type InteropZodType, interopParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { getCurrentTaskInput, isGraphBubbleUp, isParentCommand } from "@langchain/langgraph";
import type { Gate, Json, Pending } from "../../index.js";
import { type Decided, decideCall, reasonOf, resultFor, type ScopedDecision, schemaOf } from "./common.js";
import { begin, finishing, type Grant } from "./grant.js";
import { jsonSchema } from "./json-schema.js";
import { discardAnswer, type GraphConfig, interruptForApproval } from "./langgraph-interrupts.js";
import { type Caller, callOptions, checkCaller, checkUngated } from "./options.js";

export type { Caller, Decided };

/** The value of an interrupt: that of LangChain's own per-call approval, with the arguments as they will run. */
export interface ToolApproval {
  type: "tool_approval";
  tool_call_id: string;
  name: string;
  args: Json;
  description: string;
}

interface Config {
  toolCall?: { id?: string };
  configurable?: GraphConfig & { thread_id?: unknown; checkpoint_ns?: string };
  signal?: AbortSignal;
}

/** `_call` is the method that a tool implements. It gets the parsed input. */
interface Tool {
  name: string;
  type?: string;
  schema: unknown;
  responseFormat?: string;
  _call?(input: unknown, runManager: unknown, config?: Config): Promise<unknown>;
}

function pause({ request }: Pending, config: Config | undefined): never {
  const value: ToolApproval = {
    type: "tool_approval",
    tool_call_id: request.callId ?? "",
    name: request.tool,
    args: request.args,
    description: request.reason,
  };
  interruptForApproval(value, config?.configurable);
}

/** By task, the requests of the calls that one tool node is making at once. */
const together = new Map<string, Promise<Pending | undefined>[]>();

function hasSiblings(config: Config | undefined): boolean {
  if (!config?.configurable?.checkpoint_ns) return false;
  const input = Object(getCurrentTaskInput(config as never));
  const messages: { tool_calls?: unknown[] }[] = (Array.isArray(input) ? input : input.messages) ?? [];
  return !input.lg_tool_call && (messages.findLast((message) => message?.tool_calls)?.tool_calls?.length ?? 0) > 1;
}

/**
 * Gives the first request that any call of the node waits for. A node that pauses is run again from its start, which
 * would lose the result of a call that had gone ahead.
 */
async function waitForSiblings(task: string, own: Promise<Pending | undefined>): Promise<Pending | undefined> {
  const holds = together.get(task) ?? [];
  together.set(task, holds);
  holds.push(own);
  await Promise.allSettled([own, new Promise((resolve) => setTimeout(resolve))]);
  together.delete(task);
  return (await Promise.all(holds)).find((held) => held !== undefined);
}

/** LangGraph throws to pause, and also to hand a finished subgraph's command to its parent. */
const isPause = (error: unknown) => isGraphBubbleUp(Object(error)) && !isParentCommand(error);

async function carryOut(grant: Grant, call: () => Promise<unknown>, hasArtifact: boolean): Promise<unknown> {
  const { edited } = grant;
  function tell(content: unknown): unknown {
    const isBlocks = Array.isArray(content) && content.length > 0 && content.every((block) => block?.type);
    if (edited && isBlocks) return [...content, { type: "text", text: edited.reason }];
    return resultFor(content, edited, isDirectToolOutput(content));
  }
  const told = (result: unknown) =>
    hasArtifact && Array.isArray(result) ? [tell(result[0]), result[1]] : tell(result);
  try {
    const result = await call();
    if (Object.prototype.toString.call(result) === "[object AsyncGenerator]") {
      return (async function* () {
        return told(yield* finishing(grant, () => result as AsyncIterable<unknown>));
      })();
    }
    await grant.finish();
    return told(result);
  } catch (error) {
    await grant.finish(isParentCommand(Object(error)) ? undefined : (error ?? new Error()));
    throw error;
  }
}

function gateTool(gate: Gate, tool: Required<Pick<Tool, "_call">> & Tool, caller: Partial<Caller>): Tool {
  const { name, schema } = tool;
  const editSchema = isInteropZodSchema(schema)
    ? schemaOf((value) => interopParseAsync(schema as InteropZodType, value))
    : jsonSchema(Object(schema));
  const hasArtifact = tool.responseFormat === "content_and_artifact";

  async function _call(args: unknown, runManager: unknown, config?: Config): Promise<unknown> {
    const callId = config?.toolCall?.id;
    const scope = caller.scope ?? String(config?.configurable?.thread_id ?? "");
    const options = callOptions({ ...caller, scope }, { callId, editSchema, signal: config?.signal, isPause });
    const action = { tool: name, args };
    discardAnswer(config?.configurable);
    if (hasSiblings(config) && !caller.ask) {
      const task = `${scope} ${config?.configurable?.checkpoint_ns}`;
      const pending = await waitForSiblings(task, gate.hold(action, options));
      if (pending) pause(pending, config);
    }
    const outcome = await begin(gate, action, options);
    if (outcome.status === "granted")
      return carryOut(outcome, () => tool._call(outcome.args, runManager, config), hasArtifact);
    if (outcome.status === "pending" && callId !== undefined) pause(outcome, config);
    const content = reasonOf(outcome);
    const message =
      callId === undefined ? content : new ToolMessage({ content, name, tool_call_id: callId, status: "error" });
    return hasArtifact ? [message, undefined] : message;
  }

  return Object.assign(Object.create(tool), { _call });
}

/**
 * The same tools, behind the gate.
 *
 * @param options - Any option of `gate.run` that can apply to every call. The default `scope` is the run's `thread_id`.
 * @example
 * const agent = createAgent({ model, tools: gateTools(gate, tools), checkpointer });
 */
export function gateTools<const Tools extends readonly object[]>(
  gate: Gate,
  tools: Tools,
  options: Partial<Caller> = {},
): { -readonly [N in keyof Tools]: Tools[N] } {
  const caller = checkCaller(gate, options);
  gate.checkTools((tools as readonly Tool[]).flatMap(({ name }) => name ?? []));
  const gated = (tools as readonly Tool[]).map((tool) => {
    if (tool._call) return gateTool(gate, tool as Required<Tool>, caller);
    checkUngated(gate, tool.name ?? tool.type ?? "unnamed", caller);
    return tool;
  });
  return gated as unknown as Tools;
}

/**
 * Tells the gate what an approver decided. Call it from a handler that has authenticated them, and then resume.
 *
 * @example
 * await decide(gate, result.__interrupt__[0], { scope: threadId, by: user.name, approved: true });
 */
export function decide(gate: Gate, shown: { value?: unknown }, decision: ScopedDecision): Promise<Decided> {
  const { tool_call_id, name, args } = Object(shown.value ?? shown) as ToolApproval;
  return decideCall(gate, tool_call_id, () => gate.digest({ tool: name, args }), decision);
}
