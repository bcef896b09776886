// The options of the adapters' calls. Each is handed to the gate or refused, so that none is silently dropped.

import { type CallOptions, type Gate, GateError } from "../../index.js";

/** These belong to a single call, and the adapter takes them from the framework. */
const PER_CALL = ["token", "callId", "schema", "editSchema"] as const;

/** The options of `gate.run` that apply to every call of the gated tools. */
export interface Caller extends Omit<CallOptions, "scope" | (typeof PER_CALL)[number]> {
  /** One user's conversation or job. It must come from your own session, and not from the client. */
  scope: string;
}

export type Floor = CallOptions["floor"];

export const OWN_APPROVAL: Floor = { lane: "confirm", reason: "the tool says that it needs approval" };

export function misuse(message: string): GateError {
  return new GateError("invalid_option", message);
}

export function checkScope(scope: unknown): string {
  if (typeof scope === "string" && scope !== "") return scope;
  throw misuse("scope must name the conversation, such as its id");
}

/** A copy would lose the inherited members of any other object. */
function checkPlain(options: unknown): void {
  const isObject = typeof options === "object" && options !== null;
  if (!isObject || Object.getPrototypeOf(Object.getPrototypeOf(options) ?? Object.prototype) !== null)
    throw misuse("options must be a plain object, such as { scope }");
}

export function checkNames(options: object, known: readonly string[]): void {
  checkPlain(options);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw misuse(`${JSON.stringify(unknown)} is not an option; the options are ${known.join(", ")}`);
}

/** Gives a copy of the options, once it is known that the gate honours each of them. */
export function checkCaller<Given extends Partial<Caller>>(gate: Gate, given: Given): Given {
  checkPlain(given);
  const perCall = PER_CALL.find((name) => Object(given)[name] !== undefined);
  if (perCall) throw misuse(`${perCall} is not an option here, since it belongs to a single tool call`);
  if (given.scope !== undefined) checkScope(given.scope);
  // Wrapping checks the options as a call would, but at once and with no effect.
  gate.wrap("any", () => {}, given);
  return { ...given };
}

/** What the framework says about one call. */
export interface CallFacts extends Pick<CallOptions, "callId" | "signal" | "editSchema"> {
  floors?: Floor[];
  /** Whether an error means that the tool has paused, and will be entered again. */
  isPause?(error: unknown): boolean;
}

/** The options with which one call is held or run. */
export function callOptions(caller: Caller, { callId, editSchema, floors = [], ...call }: CallFacts): CallOptions {
  const signals = [caller.signal, call.signal].filter((one) => one !== undefined);
  const signal = signals.length > 1 ? AbortSignal.any(signals) : signals[0];
  const candidates = [caller.floor, ...floors].filter((floor) => floor !== undefined);

  function ifThrown(error: unknown) {
    if (call.isPause?.(error)) return "suspended";
    // An abort ends the wait for an effect, which may go ahead all the same.
    if (signal?.aborted) return "unknown";
    return endingOf(caller.ifThrown, error);
  }

  return {
    ...caller,
    scope: checkScope(caller.scope),
    mayBeRetry: caller.mayBeRetry ?? true,
    floor: candidates.find(({ lane }) => lane === "deny") ?? candidates[0],
    callId,
    editSchema,
    signal,
    ifThrown,
  };
}

/** How an execution that has thrown is recorded. */
export type Ending = "failed" | "unknown" | "suspended";

export function endingOf(ifThrown: CallOptions["ifThrown"], error: unknown): Ending {
  return typeof ifThrown === "function" ? ifThrown(error) : (ifThrown ?? "failed");
}

/** Throws unless a tool may run with the gate seeing none of its calls. */
export function checkUngated(gate: Gate, tool: string, caller: Partial<Caller>): void {
  const problem = `the tool ${JSON.stringify(tool)} does not run through the gate`;
  if (gate.laneOf(tool) !== "read")
    throw misuse(`${problem}, which cannot hold it. Remove it, or list it as a read in the policy`);
  if (caller.dryRun || caller.floor)
    throw misuse(`${problem}, so ${caller.dryRun ? "dryRun" : "floor"} cannot apply to it. Remove the tool`);
}
