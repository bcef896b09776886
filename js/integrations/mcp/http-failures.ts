// What a failed POST says about whether the server acted on it.

import type { Unanswered } from "./upstream.js";

/** A proxy may answer with these after it has passed the request on. */
const TIMEOUTS = [408, 499];
/** Beyond the client errors: the redirects that ask for the request again, and what the server does not implement. */
const OTHER_REFUSALS = [307, 308, 501, 505, 511];
/** These come from the name, the connection or its certificate, before any request is written. */
const NEVER_SENT = /^(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|UND_ERR_CONNECT_TIMEOUT|UNABLE_TO_VERIFY_LEAF_SIGNATURE)$|CERT/;

export function unansweredBy(error: unknown): Unanswered {
  const { status, name, cause } = Object(error);
  const isClientError = status >= 400 && status < 500 && !TIMEOUTS.includes(status);
  // The transport reports one kind of 403 by this name, with no status.
  const isRefused = isClientError || OTHER_REFUSALS.includes(status) || name === "InsufficientScopeError";
  return isRefused || cause?.syscall === "connect" || NEVER_SENT.test(cause?.code) ? "refused" : "lost";
}

/** The protocol's answer is 404, but many servers give a 400 that names the session. */
export function isSessionGone(error: unknown): boolean {
  const { status, message } = Object(error);
  return status === 404 || (status === 400 && /session/i.test(message));
}
