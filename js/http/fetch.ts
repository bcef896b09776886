import type { Fault } from "../../generated/protocol.js";
import { notRun } from "../gate/not-run.js";
import type { Outcome } from "../outcomes.js";
import type { CallOptions, FetchOptions } from "../types.js";
import type { Core } from "../wasm/core.js";
import type { Snapshot } from "../wasm/tape.js";
import { type Bytes, describeHop, type Hop, nextHop, REDIRECTS, settleBoundary } from "./request.js";
import { readBody } from "./streams.js";

/** The boundaries that runtimes make up for a FormData. A caller's own boundary is sent as it is. */
const RANDOM_BOUNDARY =
  /^multipart\/form-data; *boundary=(-*(?:formdata-undici-|WebKitFormBoundary|geckoformboundary)\w+)$/;

export type RunFetch = <Reply>(
  args: Snapshot | Fault,
  send: () => Promise<Reply>,
  options: CallOptions,
) => Promise<Outcome<Awaited<Reply>>>;

async function firstHop(core: Core, request: Request, given: unknown): Promise<Hop<Bytes | string>> {
  const headers = new Headers(request.headers);
  if (/^https?:/.test(request.referrer) && !headers.has("referer")) headers.set("referer", request.referrer);
  const hop = { method: request.method, url: new URL(request.url), headers, redirects: 0 };
  // Encoding a text and decoding it again would cost more than the rest of the call.
  if (typeof given === "string" && !RANDOM_BOUNDARY.test(headers.get("content-type") ?? ""))
    return { ...hop, body: given.toWellFormed() };
  const body = request.body ? await readBody(request.body, core.limits.bytes, request.signal) : undefined;
  return settleBoundary(core, { ...hop, body }, given instanceof FormData ? undefined : RANDOM_BOUNDARY);
}

export async function gatedFetch(
  core: Core,
  run: RunFetch,
  send: typeof fetch,
  request: Request,
  givenBody: unknown,
  init: RequestInit | undefined,
  options: FetchOptions = {},
): Promise<Response> {
  // Of `init`, what says how to send and adds nothing to the message.
  const transport = {
    dispatcher: (init as { dispatcher?: unknown } | undefined)?.dispatcher,
    integrity: request.integrity,
  };

  async function follow(hop: Hop<Bytes | string>, options: FetchOptions, previous?: Response): Promise<Response> {
    const { method, url, headers, body = null, redirects } = hop;
    const { signal } = request;
    const callId = options.callId && redirects > 0 ? `${options.callId} redirect ${redirects}` : options.callId;
    const sendHop = () => send(url, { ...transport, method, headers, body, signal, redirect: "manual" } as RequestInit);
    const outcome = await run(describeHop(core, hop), sendHop, { ifThrown: "unknown", ...options, callId, signal });
    if (outcome.status !== "done") {
      throw notRun(
        outcome,
        previous && { response: previous, follow: (again) => follow(hop, { ...options, ...again }, previous) },
      );
    }
    const response = outcome.value;
    const location = response.headers.get("location");
    if (request.redirect === "manual" || location === null || !REDIRECTS.includes(response.status)) {
      return redirects > 0 ? Object.defineProperty(response, "redirected", { value: true }) : response;
    }
    await response.body?.cancel();
    if (request.redirect === "error") throw new TypeError("fetch failed: unexpected redirect");
    return follow(nextHop(core, hop, response.status, location), { ...options, token: undefined }, response);
  }

  return follow(await firstHop(core, request, givenBody), options);
}
