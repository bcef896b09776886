import { GateError, type StoppedRedirect } from "../gate-error.js";
import type { Blocked, DryRun, Pending } from "../outcomes.js";

/** The error that `wrap` and `fetch` throw for a call that did not run. */
export function notRun(outcome: Pending | Blocked | DryRun, redirect?: StoppedRedirect): GateError {
  const code = outcome.status === "blocked" ? outcome.code : outcome.status;
  const reason = outcome.status === "dry_run" ? "Not run: this was a dry run." : outcome.reason;
  if (!redirect) return new GateError(code, reason, { outcome });
  const sent = `The request was sent and answered with a redirect, so it must not be approved again.`;
  return new GateError(code, `${sent} As for the redirect: ${reason}`, { outcome, redirect });
}
