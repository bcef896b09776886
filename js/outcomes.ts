// Requests, and how a call of `run` can end.

import type { Classification, Code, Edited, Receipt, RequestView } from "../generated/protocol.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A request that waits for a decision. */
export interface ApprovalRequest extends RequestView {
  args: Json;
}

/** An action that has started and has no result: it is still running, or its process died. */
export type UnknownOutcome = Omit<ApprovalRequest, "args" | "rule" | "reason" | "expiresAt" | "purpose">;

export type BlockCode =
  | "unknown_tool"
  | "denied"
  | "invalid_action"
  | "too_large"
  | "malformed_token"
  | "bad_signature"
  | "unknown_token"
  | "action_mismatch"
  | "expired"
  | "already_used"
  | "rejected";

export type ErrorCode = Code | "pending" | "dry_run" | "sandbox_unavailable" | "not_enforced" | "closed";

export interface Done<Value = unknown, Args = unknown> {
  status: "done";
  value: Value;
  args: Args;
  receipt: Receipt;
  edited?: Edited;
  /** The action ran, but its result could not be stored yet. The gate keeps trying. */
  unrecorded?: Error & { readonly code: ErrorCode };
}

export interface Pending {
  status: "pending";
  request: ApprovalRequest;
  /** A sentence for the model. */
  reason: string;
  edited?: Edited;
}

export interface Blocked {
  status: "blocked";
  code: BlockCode;
  /** A sentence for the model. */
  reason: string;
  /** With `already_used`: how the one execution ended. */
  outcome?: "done" | "failed" | "unknown";
  edited?: Edited;
}

export interface DryRun<Args = unknown> extends Classification {
  status: "dry_run";
  digest: string;
  args: Args;
}

export type Outcome<Value = unknown, Args = unknown> = Done<Value, Args> | Pending | Blocked | DryRun<Args>;
