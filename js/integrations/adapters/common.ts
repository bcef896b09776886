// What the adapters share. Each opens the request where its framework decides whether to pause, and spends
// the approval inside the tool, so that no stored state or client can run a tool by itself.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import { withNotice } from "../../gate/notice.js";
import { isSettled } from "../../gate/settled.js";
import {
  type Approval,
  type Blocked,
  type CallOptions,
  type Decision,
  type Edited,
  type Gate,
  GateError,
  type Pending,
} from "../../index.js";

export interface Caller {
  /** One user's conversation or job. It must come from your own session, and not from the client. */
  scope: string;
  requester?: string | undefined;
}

/** `closed`: the request has expired, was decided elsewhere, or never existed. Resume anyway, and the gate tells the model. */
export type Decided = Approval | { status: "rejected" } | { status: "closed"; reason: string };

export function checkScope(scope: unknown): string {
  if (typeof scope === "string" && scope !== "") return scope;
  throw new GateError("invalid_option", "scope must name the conversation, such as its id");
}

/** `ownApproval`: the tool itself says that it needs approval, which must then be as sound as any other. */
export function callOptions(
  { scope, requester }: Caller,
  callId: string | undefined,
  ownApproval: boolean,
): CallOptions {
  const options: CallOptions = { scope: checkScope(scope), requester, callId, mayBeRetry: true };
  if (ownApproval) options.floor = { lane: "confirm", reason: "the tool says that it needs approval" };
  return options;
}

export function mustBeRead(gate: Gate, tool: string): void {
  if (gate.laneOf(tool) === "read") return;
  const advice = "Remove it, or list it as a read in the policy";
  throw new GateError(
    "invalid_option",
    `the tool ${JSON.stringify(tool)} does not run through the gate, which cannot hold it. ${advice}`,
  );
}

/** A tool's result as the model gets it. Unless something else expects its type, any value can carry word of an edit. */
export function resultFor(value: unknown, edited: Edited | undefined, keepsType: boolean): unknown {
  const told = withNotice(value, edited);
  return edited && told === value && !keepsType ? { result: value, confirmgate: edited.reason } : told;
}

export function notRun(outcome: Pending | Blocked): GateError {
  return new GateError(outcome.status === "blocked" ? outcome.code : "pending", outcome.reason, { outcome });
}

/** A parser that throws, as a Standard Schema. */
export function schemaOf(parse: (value: unknown) => unknown): StandardSchemaV1 {
  const validate = async (value: unknown) => {
    try {
      return { value: await parse(value) };
    } catch (error) {
      return { issues: [{ message: String((error as Error)?.message ?? error) }] };
    }
  };
  return { "~standard": { version: 1, vendor: "confirmgate", validate } };
}

/** Decides the request of a call. `digest` gives that of what the approver was shown. */
export async function decideCall(
  gate: Gate,
  callId: string,
  digest: () => string | Promise<string>,
  { scope, approved, by, reason, typed, sign }: Decision & Pick<Caller, "scope">,
): Promise<Decided> {
  if (typeof approved !== "boolean") throw new GateError("invalid_option", "approved must be true or false");
  const id = await gate.find({ scope: checkScope(scope), callId });
  if (id === undefined) return { status: "closed", reason: "this call has no request in this scope" };
  try {
    if (approved) return await gate.approve(id, { by, digest: await digest(), typed, sign });
    await gate.reject(id, { by, reason });
    return { status: "rejected" };
  } catch (error) {
    if (isSettled(error)) return { status: "closed", reason: (error as Error).message };
    throw error;
  }
}
