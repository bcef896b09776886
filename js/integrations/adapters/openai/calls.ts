// How a call of one of the SDK's function tools is put to the gate.

import { type FunctionTool, getToolSearchRuntimeToolKey, type RunContext } from "@openai/agents";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Action, CallOptions, Gate } from "../../../index.js";
import { plainArgs } from "../common.js";
import { begin, type Grant, type NotRun } from "../grant.js";
import { type Caller, callOptions, type Floor, OWN_APPROVAL } from "../options.js";

export type Details = Parameters<FunctionTool["invoke"]>[2];
export type NeedsApproval = (run: RunContext, args: unknown, callId?: string) => Promise<boolean>;

export interface ToolCall {
  /** The name that the model calls, with its namespace. */
  name: string;
  /** The tool's other names: without its namespace, or before the SDK changed it. */
  aliases: (string | undefined)[];
  args: unknown;
  run: RunContext;
  callId: string | undefined;
  signal?: AbortSignal | undefined;
  editSchema: StandardSchemaV1;
  /** The tool's own setting. */
  needsApproval: boolean | NeedsApproval | undefined;
}

/** `toolNamespace` copies a tool, so its name is read from `this`. A method that is called on its own has none. */
export function nameOf(self: FunctionTool | undefined, made: FunctionTool): string {
  return getToolSearchRuntimeToolKey(self?.type === "function" ? self : made) ?? made.name;
}

export class Calls {
  constructor(
    readonly gate: Gate,
    readonly callerOf: (run: RunContext) => Promise<Caller>,
  ) {}

  /** Unless the policy has an entry for the full name, what it says about another name can only tighten. */
  private aliasFloors({ name, aliases, args }: ToolCall): Floor[] {
    const others = aliases.filter((alias): alias is string => Boolean(alias) && alias !== name);
    if (others.length === 0) return [];
    const plain = plainArgs(args);
    const rule = `${this.gate.classify({ tool: name, args: plain }).rule}.`;
    if (rule.startsWith(`tools.${name}.`) || rule.startsWith(`tools[${JSON.stringify(name)}].`)) return [];
    return others.map((tool) => {
      const { lane, rule, reason } = this.gate.classify({ tool, args: plain });
      return rule !== "unknown" && (lane === "confirm" || lane === "deny") ? { lane, reason } : undefined;
    });
  }

  private async prepare(call: ToolCall): Promise<[Action, CallOptions]> {
    const { name, args, run, callId, signal, editSchema, needsApproval } = call;
    const asks = typeof needsApproval === "function" ? await needsApproval(run, args, callId) : needsApproval;
    const floors = [...this.aliasFloors(call), asks ? OWN_APPROVAL : undefined];
    return [{ tool: name, args }, callOptions(await this.callerOf(run), { callId, signal, editSchema, floors })];
  }

  /** Opens the call's request if it needs one, and says whether the run has to pause for it. */
  async hold(call: ToolCall): Promise<boolean> {
    const [action, options] = await this.prepare(call);
    // With `ask`, the call waits for its approver inside the tool.
    return !options.ask && (await this.gate.hold(action, options)) !== undefined;
  }

  async begin(call: ToolCall): Promise<Grant | NotRun> {
    return begin(this.gate, ...(await this.prepare(call)));
  }
}

/** Waits for some work, and records what it throws. */
export async function attempt<Value>(grant: Grant, work: () => Value): Promise<Awaited<Value>> {
  try {
    return await work();
  } catch (error) {
    await grant.finish(error ?? new Error());
    throw error;
  }
}
