import type { RunOptions } from "../generated/protocol.js";
import type { Blocked, DryRun, ErrorCode, Pending } from "./outcomes.js";

/** A request of `gate.fetch` was sent, and the redirect that answered it was held or blocked. */
export interface StoppedRedirect {
  /** The reply to the request that was sent, without its body. */
  response: Response;
  /** Tries the redirect again, without sending the earlier request again. */
  follow(options?: RunOptions): Promise<Response>;
}

/**
 * Misuse, a failed store, or a call of `wrap` or `fetch` that did not run.
 * @example
 * await refund(args).catch((error) => error instanceof GateError && error.code === "pending");
 */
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
