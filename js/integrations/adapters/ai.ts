// For the AI SDK, versions 6 and 7.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Gate } from "../../index.js";
import { bindForCode, gatedHolds, reported } from "./ai-code-mode.js";
import type { Call, Tool } from "./ai-types.js";
import {
  copyWith,
  type Decided,
  decideCall,
  notRun,
  plainArgs,
  resultFor,
  type ScopedDecision,
  schemaOf,
} from "./common.js";
import { begin, finishing } from "./grant.js";
import { type Caller, callOptions, checkCaller, checkScope, checkUngated, misuse, OWN_APPROVAL } from "./options.js";

export type { Caller, Decided };

/** The SDK puts its own `execute` on a tool with this mark. */
const TOOL_SEARCH = Symbol.for("vercel.ai.toolSearch");

type Validated = { success: true; value: unknown } | { success: false; error: unknown };

function editSchemaOf(inputSchema: unknown): StandardSchemaV1 {
  if ("~standard" in Object(inputSchema)) return inputSchema as StandardSchemaV1;
  return schemaOf(async (value) => {
    const schema = typeof inputSchema === "function" ? inputSchema() : inputSchema;
    const result: Validated = (await schema?.validate?.(value)) ?? { success: true, value };
    if (!result.success) throw result.error;
    return result.value;
  });
}

/** The history ends in answers to approval requests, and this call is among those that were asked about. */
function isResumed({ messages = [], toolCallId }: Call): boolean {
  const has = (content: unknown, test: (part: Record<string, unknown>) => boolean) =>
    Array.isArray(content) && content.some(test);
  return (
    has(messages.at(-1)?.content, ({ type }) => type === "tool-approval-response") &&
    messages.some(({ content }) =>
      has(content, (part) => part.type === "tool-approval-request" && part.toolCallId === toolCallId),
    )
  );
}

async function lastOf(result: unknown): Promise<unknown> {
  let last: unknown;
  for await (const item of result as AsyncIterable<unknown>) last = item;
  return last;
}

function gateExecute(gate: Gate, name: string, tool: Required<Pick<Tool, "execute">> & Tool, caller: Caller): Tool {
  const editSchema = editSchemaOf(tool.inputSchema);
  const keepsType = Boolean(tool.outputSchema ?? tool.toModelOutput);

  async function optionsOf(args: unknown, call: Call) {
    const asks = typeof tool.needsApproval === "function" ? await tool.needsApproval(args, call) : tool.needsApproval;
    const floors = asks ? [OWN_APPROVAL] : [];
    return callOptions(caller, { callId: call.toolCallId, signal: call.abortSignal, editSchema, floors });
  }

  async function needsApproval(args: unknown, call: Call): Promise<boolean> {
    // Version 6 asks again on resuming, and would turn a no into a denial with a false reason.
    if (isResumed(call)) return true;
    // With `ask`, the call waits for its approver inside the tool.
    return !caller.ask && (await gate.hold({ tool: name, args }, await optionsOf(args, call))) !== undefined;
  }

  async function execute(args: unknown, call: Call): Promise<unknown> {
    const run = (approved: unknown) => {
      const result = tool.execute(approved, call);
      return Symbol.asyncIterator in Object(result) ? lastOf(result) : result;
    };
    const outcome = await gate.run({ tool: name, args }, run, await optionsOf(args, call));
    if (outcome.status !== "done") throw reported(notRun(outcome), call);
    return resultFor(outcome.value, outcome.edited, keepsType);
  }

  async function* stream(args: unknown, call: Call): AsyncIterable<unknown> {
    const grant = await begin(gate, { tool: name, args }, await optionsOf(args, call));
    if (grant.status !== "granted") throw reported(notRun(grant), call);
    // The model reads only the last item, and any item may turn out to be the last.
    for await (const item of finishing(grant, () => tool.execute(grant.args, call) as AsyncIterable<unknown>))
      yield resultFor(item, grant.edited, keepsType);
  }

  gatedHolds.add(needsApproval);
  const streams = Object.prototype.toString.call(tool.execute) === "[object AsyncGeneratorFunction]";
  return { needsApproval, execute: streams ? stream : execute };
}

function gateTool(gate: Gate, name: string, tool: Tool, caller: Caller): Tool {
  const toolCaller = tool.experimental_toolCaller;
  if (!toolCaller?.bind) {
    if (tool.execute && !(TOOL_SEARCH in tool))
      return copyWith(tool, gateExecute(gate, name, tool as Required<Tool>, caller));
    checkUngated(gate, name, caller);
    return tool;
  }

  const bindOwn = toolCaller.bind.bind(toolCaller);
  const bind = (tools: Record<string, Tool>) => gateTool(gate, name, bindForCode(bindOwn, tools), caller);
  // With no `execute`, the SDK would leave a call of the unbound tool to the client.
  const execute = () => Promise.reject(misuse(`${JSON.stringify(name)} runs only with experimental_toolCallers`));
  const unbound = (tool.execute ? tool : copyWith(tool, { execute })) as Required<Tool>;
  return copyWith(tool, {
    ...gateExecute(gate, name, unbound, caller),
    experimental_toolCaller: copyWith(toolCaller, { bind }),
  });
}

/**
 * The same tools, behind the gate. A call that is not run reaches the model as the tool's error.
 *
 * @param options - The conversation's `scope`, and any option of `gate.run` that can apply to every call.
 * @example
 * await generateText({ model, messages, tools: gateTools(gate, tools, { scope: chatId }) });
 */
export function gateTools<Tools extends Record<string, object>>(gate: Gate, tools: Tools, options: Caller): Tools {
  checkScope(options?.scope);
  const caller = checkCaller(gate, options);
  gate.checkTools(Object.keys(tools));
  const gated = Object.entries(tools).map(([name, tool]) => [name, gateTool(gate, name, tool, caller)]);
  return Object.fromEntries(gated);
}

/** A tool call, or the tool part of a UI message. */
export type ShownCall = { toolCallId: string; input?: unknown } & ({ toolName: string } | { type: string });

/**
 * Tells the gate what an approver decided. Call it from a handler that has authenticated them.
 *
 * @example
 * await decide(gate, approvalRequestPart, { scope: chatId, by: user.name, approved: true });
 */
export function decide(
  gate: Gate,
  shown: ShownCall | { toolCall: ShownCall },
  decision: ScopedDecision,
): Promise<Decided> {
  const call = "toolCall" in shown ? shown.toolCall : shown;
  const tool = "toolName" in call ? call.toolName : call.type.replace(/^tool-/, "");
  return decideCall(gate, call.toolCallId, () => gate.digest({ tool, args: plainArgs(call.input) }), decision);
}
