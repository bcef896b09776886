// A timeout on the wait for an approver, for callers whose own client would otherwise give up.

import type { CallOptions, Pending } from "../index.js";

/** Repeats a call that is `pending`, and gives that again if nobody has decided in time or `stop` aborts. */
export async function runWithin<Outcome>(
  milliseconds: number,
  pending: Pending,
  run: (options: CallOptions) => Promise<Outcome>,
  options: CallOptions,
  stop?: AbortSignal,
): Promise<Outcome | Pending> {
  if (milliseconds === 0) return pending;
  const timeUp = new AbortController();
  const latest = { ...pending };
  const timer = setTimeout(() => timeUp.abort(), milliseconds);
  const signal = AbortSignal.any([timeUp.signal, options.signal, stop].filter((one) => one !== undefined));
  const ask: CallOptions["ask"] = (request, context) => {
    // After an edit it is another request that waits.
    latest.request = request;
    return options.ask?.(request, context);
  };
  try {
    return await run({ ...options, ask, signal });
  } catch (error) {
    if (error === signal.reason && !options.signal?.aborted) return latest;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export function waitingReason({ reason, request }: Pending): string {
  return `${reason} The request is ${request.id}; the user can decide it in the inbox, or in their own terminal with: confirmgate approve ${request.id}`;
}

/** MCP clients and Gemini CLI give up after a minute. */
export const DEFAULT_WAIT_SECONDS = 45;

export function waitSeconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) <= 86_400) return Number(text);
  throw new Error("--wait takes a number of seconds, up to 86400");
}
