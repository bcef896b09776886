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

export function misuse(message: string): GateError {
  return new GateError("invalid_option", message);
}

export function notRun(outcome: Pending | Blocked | DryRun, redirect?: StoppedRedirect): GateError {
  const code = outcome.status === "blocked" ? outcome.code : outcome.status;
  const reason = outcome.status === "dry_run" ? "Not run: this was a dry run." : outcome.reason;
  if (!redirect) return new GateError(code, reason, { outcome });
  const sent = `The request was sent and answered with a ${redirect.response.status} redirect, so do not send it again.`;
  return new GateError(code, `${sent} As for the redirect: ${reason}`, { outcome, redirect });
}

export function storeFailed(cause: unknown): GateError {
  return cause instanceof GateError
    ? cause
    : new GateError("store_failed", `the store failed: ${describe(cause)}`, { cause });
}

/** Does some work on the store, whose failure becomes a `GateError`. */
export async function onStore<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw storeFailed(error);
  }
}

/** An error's name and code. Its message is left out of the audit, since it could quote a secret. */
export function errorKind(thrown: unknown): string {
  try {
    const { name, code } = thrown as { name?: unknown; code?: unknown };
    const words = [name, code].filter(
      (word) => /^(string|number)$/.test(typeof word) && /^\w{1,60}$/.test(String(word)),
    );
    return words.join(" ") || typeof thrown;
  } catch {
    return typeof thrown;
  }
}

export function describe(thrown: unknown): string {
  return thrown instanceof Error
    ? thrown.message || thrown.name
    : typeof thrown === "string"
      ? thrown
      : "an error was thrown";
}
