// For the AI SDK, versions 6 and 7. It names none of their types, which differ between the two.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Blocked, CallOptions, Decision, Gate, Pending } from "../../index.js";
import {
  type Caller,
  callOptions,
  checkScope,
  type Decided,
  decideCall,
  mustBeRead,
  notRun,
  resultFor,
  schemaOf,
} from "./common.js";
import { begin, finishing } from "./grant.js";

export type { Caller, Decided };

interface Call {
  toolCallId: string;
  messages?: { role: string; content: unknown }[];
  abortSignal?: AbortSignal;
}

interface Tool {
  inputSchema?: unknown;
  outputSchema?: unknown;
  toModelOutput?: unknown;
  needsApproval?: boolean | ((input: unknown, call: Call) => boolean | PromiseLike<boolean>);
  execute?(input: unknown, call: Call): unknown;
}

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

function gateTool(gate: Gate, name: string, tool: Required<Pick<Tool, "execute">> & Tool, caller: Caller): Tool {
  const editSchema = editSchemaOf(tool.inputSchema);
  const [own, keepsType] = [tool.needsApproval, Boolean(tool.outputSchema ?? tool.toModelOutput)];

  function optionsOf(call: Call, ownApproval: boolean): CallOptions {
    return Object.assign(callOptions(caller, call.toolCallId, ownApproval), { editSchema, signal: call.abortSignal });
  }

  async function needsApproval(args: unknown, call: Call): Promise<boolean> {
    // Version 6 asks again on resuming, and would turn a no into a denial with a false reason.
    if (isResumed(call)) return true;
    const [action, ownApproval] = [
      { tool: name, args },
      typeof own === "function" ? await own(args, call) : own === true,
    ];
    if (!ownApproval && gate.classify(action).lane === "read") return false;
    return (await gate.hold(action, optionsOf(call, ownApproval))) !== undefined;
  }

  async function execute(args: unknown, call: Call): Promise<unknown> {
    const options = optionsOf(call, typeof own === "function" ? await own(args, call) : own === true);
    const run = (approved: unknown) => {
      const result = tool.execute(approved, call);
      return Symbol.asyncIterator in Object(result) ? lastOf(result) : result;
    };
    const outcome = await gate.run({ tool: name, args }, run, options);
    if (outcome.status !== "done") throw notRun(outcome as Pending | Blocked);
    return resultFor(outcome.value, outcome.edited, keepsType);
  }

  async function* stream(args: unknown, call: Call): AsyncIterable<unknown> {
    const options = optionsOf(call, typeof own === "function" ? await own(args, call) : own === true);
    const grant = await begin(gate, { tool: name, args }, options);
    if (grant.status !== "granted") throw notRun(grant);
    // It is not known which is the last, and the model reads that one.
    for await (const item of finishing(grant, () => tool.execute(grant.args, call) as AsyncIterable<unknown>))
      yield resultFor(item, grant.edited, keepsType);
  }

  const streams = Object.prototype.toString.call(tool.execute) === "[object AsyncGeneratorFunction]";
  const mayPause = own || gate.laneOf(name) !== "read";
  return { ...tool, ...(mayPause && { needsApproval }), execute: streams ? stream : execute };
}

/** The same tools, behind the gate. A call that is not run reaches the model as the tool's error. */
export function gateTools<Tools extends Record<string, object>>(gate: Gate, tools: Tools, caller: Caller): Tools {
  checkScope(caller?.scope);
  const gated = Object.entries(tools as Record<string, Tool>).map(([name, tool]) => {
    if (tool.execute) return [name, gateTool(gate, name, tool as Required<Tool>, caller)];
    mustBeRead(gate, name);
    return [name, tool];
  });
  return Object.fromEntries(gated);
}

/** A tool call, or the tool part of a UI message. */
export type ShownCall = { toolCallId: string; input?: unknown } & ({ toolName: string } | { type: string });

/** Tells the gate what an approver decided. Call it from a handler that has authenticated them. */
export function decide(
  gate: Gate,
  shown: ShownCall | { toolCall: ShownCall },
  decision: Decision & Pick<Caller, "scope">,
): Promise<Decided> {
  const call = "toolCall" in shown ? shown.toolCall : shown;
  const tool = "toolName" in call ? call.toolName : call.type.replace(/^tool-/, "");
  return decideCall(gate, call.toolCallId, () => gate.digest({ tool, args: call.input }), decision);
}
