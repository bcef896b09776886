// For the OpenAI Agents SDK.

import type { Agent, FunctionTool, tool as makeTool, RunContext, RunToolApprovalItem } from "@openai/agents";
import { isSettled } from "../../gate/settled.js";
import type { ApprovalRequest, Gate } from "../../index.js";
import { type Decided, decideCall, plainArgs, type ScopedDecision } from "./common.js";
import { Calls, nameOf } from "./openai/calls.js";
import { Checker } from "./openai/checker.js";
import { type Definition, gatedFunctionTool, type Parse, parserOf } from "./openai/function-tool.js";
import { type Caller, checkCaller, checkNames, checkScope, misuse } from "./options.js";

export type { Caller, Decided };

interface State {
  approve(item: RunToolApprovalItem): void;
  reject(item: RunToolApprovalItem, options?: { message?: string }): void;
}

export interface GatedAgents {
  /**
   * The SDK's `tool`, with the gate inside.
   *
   * @example
   * const refund = tool({ name: "refund", description: "Refunds an order", parameters, execute });
   */
  tool: typeof makeTool;
  /**
   * Takes an agent or a list of tools, and gives it back. It gates the tools of `asTool()`, and an agent's `mcpServers`
   * and handoffs. It throws for any other tool that was not made by `tool` and is not a read.
   *
   * @example
   * const agent = checked(new Agent({ name: "support", tools: [refund], mcpServers: [files] }));
   */
  checked<Given extends readonly object[] | Pick<Agent, "name" | "mcpServers">>(given: Given): Given;
  /**
   * The request of an interruption, with the arguments as they will run. Nothing, if it is no longer pending.
   *
   * @example
   * const { tool, args } = await request(interruption, { scope: chatId });
   */
  request(item: RunToolApprovalItem, where: Pick<Caller, "scope">): Promise<ApprovalRequest | undefined>;
  /**
   * Tells the gate, and then the state. Call it from a handler that has authenticated the approver.
   *
   * @example
   * await decide(state, interruption, { scope: chatId, by: user.name, approved: true });
   */
  decide(state: State, item: RunToolApprovalItem, decision: ScopedDecision & { digest?: string }): Promise<Decided>;
}

const callIdOf = ({ rawItem }: RunToolApprovalItem) => ("callId" in rawItem ? String(rawItem.callId) : "");

/**
 * The calls that put an agent behind the gate.
 *
 * @param options - The conversation's `scope`, and any option of `gate.run` that can apply to every call; or a function
 * that takes them from each run's `context`.
 * @example
 * const { tool, checked, request, decide } = gateAgents(gate, (context) => ({ scope: context.chatId }));
 */
export function gateAgents<Context>(gate: Gate, options: Caller | ((context: Context) => Caller)): GatedAgents {
  function check(given: Caller): Caller {
    checkScope(given?.scope);
    return checkCaller(gate, given);
  }
  const caller = typeof options === "function" ? options : check(options);
  const calls = new Calls(gate, async ({ context }: RunContext) =>
    typeof caller === "function" ? check(caller(context as Context)) : caller,
  );
  const checker = new Checker(calls, typeof caller === "function" ? {} : caller);
  const parsers = new WeakMap<object, Parse>();
  /** A tool that a tool search has loaded is not among its agent's tools. */
  const parsersByName = new Map<string, Parse>();

  function tool(definition: Definition): FunctionTool {
    const parse = parserOf(definition);
    const gated = gatedFunctionTool(calls, definition, parse);
    checker.adopt(gated);
    parsers.set(gated.invoke, parse);
    parsersByName.set(gated.name, parse);
    return gated;
  }

  /** The tools of MCP servers and of `asTool()` have no parser, and are shown with their JSON as it is. */
  async function digestOf({ agent, rawItem, name = "", arguments: json = "" }: RunToolApprovalItem): Promise<string> {
    const found = (agent.tools as FunctionTool[]).find((one) => one.type === "function" && nameOf(one, one) === name);
    const parse = found ? parsers.get(found.invoke) : parsersByName.get(Object(rawItem).name);
    return gate.digest(parse ? { tool: name, args: plainArgs(await parse(json)) } : { tool: name, argsJson: json });
  }

  return {
    tool: tool as unknown as typeof makeTool,

    checked(given) {
      if (Array.isArray(given)) checker.checkTools(given);
      else if (typeof Object(given).getAllTools === "function") checker.checkAgent(given as unknown as Agent);
      else throw misuse("checked takes an agent, or a list of tools");
      return given;
    },

    async request(item, where) {
      checkNames(where, ["scope"]);
      const id = await gate.find({ scope: checkScope(where.scope), callId: callIdOf(item) });
      if (id === undefined) return undefined;
      return gate.request(id).catch((error) => (isSettled(error) ? undefined : Promise.reject(error)));
    },

    async decide(state, item, decision) {
      const shownDigest = () => decision.digest ?? digestOf(item);
      const decided = await decideCall(gate, callIdOf(item), shownDigest, decision, ["digest"]);
      // The tool is entered after a rejection too, so that the gate gives the model its reason.
      if (decided.status === "closed" && !decision.approved)
        state.reject(item, decision.reason ? { message: decision.reason } : {});
      else if (decided.status !== "pending") state.approve(item);
      return decided;
    },
  };
}
