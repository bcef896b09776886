// For the OpenAI Agents SDK. A finished tool hides its parser, so tools are gated as they are made.

import { type FunctionTool, tool as makeTool, RunContext, type RunToolApprovalItem } from "@openai/agents";
import { isSettled } from "../../gate/settled.js";
import { type ApprovalRequest, type Blocked, type Decision, type Gate, GateError, type Pending } from "../../index.js";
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

export type { Caller, Decided };

/** What the adapter uses of a tool's options, whose own type depends on their parameters. */
interface Definition {
  parameters: unknown;
  strict?: boolean;
  outputSchema?: unknown;
  needsApproval?: boolean | ((run: RunContext, input: unknown, callId?: string) => Promise<boolean>);
  execute(input: unknown, run: RunContext, details?: { toolCall?: { callId: string }; signal?: AbortSignal }): unknown;
}

interface State {
  approve(item: RunToolApprovalItem): void;
  reject(item: RunToolApprovalItem, options?: { message?: string }): void;
}

type Scoped = Pick<Caller, "scope">;

export interface GatedAgents {
  /** The SDK's `tool`, with the gate inside. */
  tool: typeof makeTool;
  /** Gives the tools back, and throws if one was not made by `tool` and is not a read. */
  checked<Tools extends readonly object[]>(tools: Tools): Tools;
  /** What will really run: the interruption's own arguments are not yet parsed. Nothing, if it is no longer pending. */
  request(item: RunToolApprovalItem, where: Scoped): Promise<ApprovalRequest | undefined>;
  /** Tells the gate, and then the state. Call it from a handler that has authenticated the approver. */
  decide(state: State, item: RunToolApprovalItem, decision: Decision & Scoped & { digest?: string }): Promise<Decided>;
}

const build = (options: object) => makeTool(options as Parameters<typeof makeTool>[0]) as FunctionTool;
const callIdOf = ({ rawItem }: RunToolApprovalItem) => ("callId" in rawItem ? String(rawItem.callId) : "");

/** `caller`: fixed, or taken from each run's `context`. */
export function gateAgents<Context>(gate: Gate, caller: Caller | ((context: Context) => Caller)): GatedAgents {
  if (typeof caller !== "function") checkScope(caller?.scope);
  const parsers = new Map<string, (json: string) => Promise<unknown>>();
  /** By `invoke`, which a copy of a tool keeps. */
  const made = new WeakSet<object>();

  function tool(definition: Definition): FunctionTool {
    const { parameters, strict, needsApproval: own, outputSchema } = definition;
    // The SDK's own parser, by way of a tool that only gives its input back.
    const echo = build({
      name: "parse",
      description: "",
      parameters,
      strict,
      errorFunction: null,
      execute: (input: unknown) => input,
    });
    const parse = (json: string) => echo.invoke(new RunContext(), json);
    const editSchema = schemaOf((value) => parse(JSON.stringify(value)));
    const asksItself = async (run: RunContext, args: unknown, callId: string | undefined) =>
      typeof own === "function" ? own(run, args, callId) : own === true;
    const optionsOf = (run: RunContext, callId: string | undefined, ownApproval: boolean) =>
      Object.assign(
        callOptions(typeof caller === "function" ? caller(run.context as Context) : caller, callId, ownApproval),
        { editSchema },
      );

    const needsApproval: Definition["needsApproval"] = async (run, args, callId) => {
      const [action, ownApproval] = [{ tool: gated.name, args }, await asksItself(run, args, callId)];
      if (!ownApproval && gate.classify(action).lane === "read") return false;
      return (await gate.hold(action, optionsOf(run, callId, ownApproval))) !== undefined;
    };
    const execute: Definition["execute"] = async (args, run, details) => {
      const callId = details?.toolCall?.callId;
      const options = Object.assign(optionsOf(run, callId, await asksItself(run, args, callId)), {
        signal: details?.signal,
      });
      const outcome = await gate.run(
        { tool: gated.name, args },
        (approved) => definition.execute(approved, run, details),
        options,
      );
      if (outcome.status === "done") return resultFor(outcome.value, outcome.edited, Boolean(outputSchema));
      // The SDK would put "please try again" in place of an error's message, so only a tool that cannot give text throws.
      if (outputSchema) throw notRun(outcome as Pending | Blocked);
      return outcome.reason;
    };
    const plain = build({ name: definition.execute.name, ...definition, execute });
    const mayPause = own || gate.laneOf(plain.name) !== "read";
    const gated = mayPause ? build({ ...definition, name: plain.name, needsApproval, execute }) : plain;
    parsers.set(gated.name, parse);
    made.add(gated.invoke);
    return gated;
  }

  async function digestOf({ name = "", arguments: json = "" }: RunToolApprovalItem): Promise<string> {
    const parse = parsers.get(name);
    if (!parse) throw new GateError("invalid_option", `${JSON.stringify(name)} was not made by this adapter's tool`);
    return gate.digest({ tool: name, args: await parse(json) });
  }

  return {
    tool: tool as unknown as typeof makeTool,

    checked(tools) {
      for (const { name, invoke } of tools as readonly FunctionTool[]) if (!made.has(invoke)) mustBeRead(gate, name);
      return tools;
    },

    async request(item, { scope }) {
      const id = await gate.find({ scope: checkScope(scope), callId: callIdOf(item) });
      return id === undefined
        ? id
        : gate.request(id).catch((error) => (isSettled(error) ? undefined : Promise.reject(error)));
    },

    async decide(state, item, decision) {
      const decided = await decideCall(gate, callIdOf(item), () => decision.digest ?? digestOf(item), decision);
      // After a rejection too the tool is entered, and the gate gives the model its reason.
      if (decided.status === "closed" && !decision.approved)
        state.reject(item, decision.reason ? { message: decision.reason } : {});
      else if (decided.status !== "pending") state.approve(item);
      return decided;
    },
  };
}
