// What the adapters share. Each opens the request where its framework decides whether to pause, and spends
// the approval inside the tool, so that no stored state or client can run a tool by itself.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import { withNotice } from "../../gate/notice.js";
import { isSettled } from "../../gate/settled.js";
import { type Approval, type Decision, type Edited, type Gate, GateError } from "../../index.js";
import { jsonFormOf } from "../../wasm/rich-values.js";
import type { NotRun } from "./grant.js";
import { type Caller, checkNames, checkScope, misuse } from "./options.js";

/** `closed`: the request has expired, was decided elsewhere, or never existed. Resume anyway, and the gate tells the model. */
export type Decided = Approval | { status: "rejected" } | { status: "closed"; reason: string };

/** An approver's answer, and the conversation that it is for. */
export type ScopedDecision = Decision & Pick<Caller, "scope">;

/** A tool's result as the model gets it. After an edit it says so, unless that would change a type that is declared. */
export function resultFor(value: unknown, edited: Edited | undefined, keepsType: boolean): unknown {
  const told = withNotice(value, edited);
  return edited && told === value && !keepsType ? { result: value, confirmgate: edited.reason } : told;
}

/** The sentence that tells the model why a call did not run. */
export function reasonOf(outcome: NotRun): string {
  return outcome.status === "dry_run" ? "Not run: this was a dry run." : outcome.reason;
}

export function notRun(outcome: NotRun): GateError {
  return new GateError(outcome.status === "blocked" ? outcome.code : outcome.status, reasonOf(outcome), { outcome });
}

/** Parsed arguments as the gate shows and hashes them, with a date and its like in JSON form. */
export function plainArgs(args: unknown = {}): unknown {
  const text = JSON.stringify(args, function (this: Record<string, unknown>, key, value) {
    return jsonFormOf(this[key]) ?? value;
  });
  return JSON.parse(text);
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

/** A copy that keeps the prototype and the hidden members, by which frameworks recognise their objects. */
export function copyWith<Source extends object>(source: Source, changes: object): Source {
  return Object.create(Object.getPrototypeOf(source), {
    ...Object.getOwnPropertyDescriptors(source),
    ...Object.getOwnPropertyDescriptors(changes),
  });
}

/** Decides the request of a call. `shownDigest` gives the digest of what the approver was shown. */
export async function decideCall(
  gate: Gate,
  callId: string,
  shownDigest: () => string | Promise<string>,
  decision: ScopedDecision,
  moreOptions: string[] = [],
): Promise<Decided> {
  checkNames(decision, ["scope", "approved", "by", "reason", "typed", "sign", ...moreOptions]);
  const { scope, approved, by, reason, typed, sign } = decision;
  if (typeof approved !== "boolean") throw misuse("approved must be true or false");
  const id = await gate.find({ scope: checkScope(scope), callId });
  if (id === undefined) return { status: "closed", reason: "this call has no request in this scope" };
  try {
    if (approved) return await gate.approve(id, { by, digest: await shownDigest(), typed, sign });
    await gate.reject(id, { by, reason });
    return { status: "rejected" };
  } catch (error) {
    if (isSettled(error)) return { status: "closed", reason: (error as Error).message };
    throw error;
  }
}
