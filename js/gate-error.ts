import type { BlockCode, Blocked, DryRun, FetchOptions, Pending } from "./types.js";

export type ErrorCode =
  | BlockCode
  | "pending"
  | "dry_run"
  | "invalid_policy"
  | "invalid_option"
  | "weak_secret"
  | "unknown_request"
  | "not_pending"
  | "digest_mismatch"
  | "signature_required"
  | "not_an_approver"
  | "typed_mismatch"
  | "not_editable"
  | "not_unknown"
  | "store_failed"
  | "store_corrupt"
  | "core_failed"
  | "sandbox_unavailable"
  | "not_enforced"
  | "closed";

/** A request of `gate.fetch` was sent, and the redirect that answered it was held or blocked. */
export interface StoppedRedirect {
  /** The reply to the request that was sent, without its body. */
  response: Response;
  /** Tries the redirect again, without sending the earlier request again. */
  follow(options?: FetchOptions): Promise<Response>;
}

/** Misuse, a failed store, or a call of `wrap` or `fetch` that did not run. */
export class GateError extends Error {
  override readonly name = "GateError";
  readonly code: ErrorCode;
  /** Why a call of `wrap` or `fetch` did not run. */
  declare readonly outcome?: Pending | Blocked | DryRun;
  declare readonly redirect?: StoppedRedirect;

  constructor(
    code: ErrorCode,
    message: string,
    { cause, ...details }: { cause?: unknown; outcome?: Pending | Blocked | DryRun; redirect?: StoppedRedirect } = {},
  ) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
    Object.assign(this, details);
  }
}
