import { asFault } from "./action.js";
import type { Core, Snapshot } from "./core/core.js";
import { Operation } from "./core/frame.js";
import type { Fault } from "./core/steps.js";
import { tooManyBytes } from "./core/unfit.js";
import { notRun } from "./errors.js";
import { readBody } from "./streams.js";
import type { CallOptions, FetchOptions, Gate, Outcome } from "./types.js";

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];
/** The boundaries that runtimes make up for a FormData. A caller's own boundary is sent as it is. */
const RANDOM_BOUNDARY =
  /^multipart\/form-data; *boundary=(-*(?:formdata-undici-|WebKitFormBoundary|geckoformboundary)\w+)$/;

/** One request on the wire. Only this module holds its headers and bytes, so they cannot change. */
interface Hop {
  method: string;
  url: URL;
  headers: Headers;
  body: Uint8Array<ArrayBuffer> | undefined;
  /** How many redirects led here, and the last of them. */
  redirects: number;
  previous?: Response;
}

export type RunFetch = (
  args: Snapshot | Fault,
  send: () => Promise<Response>,
  options: CallOptions,
) => Promise<Outcome<Response>>;

async function firstHop(core: Core, request: Request, isFormData: boolean): Promise<Hop> {
  const headers = new Headers(request.headers);
  if (/^https?:/.test(request.referrer) && !headers.has("referer")) headers.set("referer", request.referrer);
  let body = request.body ? await readBody(request.body, core.limits.bytes, request.signal) : undefined;
  const random = (isFormData ? /^multipart\/form-data; *boundary=(\S+)$/ : RANDOM_BOUNDARY).exec(
    headers.get("content-type") ?? "",
  )?.[1];
  if (body && random) {
    const settled = core.call(Operation.SettleBoundary, core.begin().putBytes(body).put(random));
    body = settled.bytes();
    headers.set("content-type", `multipart/form-data; boundary=${settled.text()}`);
    headers.delete("content-length");
  }
  return { method: request.method, url: new URL(request.url), headers, body, redirects: 0 };
}

function concealed(core: Core, name: string, value: string): string | undefined {
  return core.call(Operation.ConcealHeader, core.begin().put(name).put(value)).optional();
}

/** The arguments that the policy and the approver see. */
function describeHop(core: Core, { method, url, headers, body }: Hop): Snapshot | Fault {
  try {
    if (body && body.length > core.limits.bytes) throw tooManyBytes("the body", core.limits);
    const shown = [...new Set(headers.keys())].map((name) => {
      const value = headers.get(name) ?? "";
      return [name, concealed(core, name, value) ?? value];
    });
    const base64 = body && core.call(Operation.BinaryBody, core.begin().putBytes(body)).optional();
    const shownBody = base64 ? { base64 } : body && new TextDecoder("utf-8", { ignoreBOM: true }).decode(body);
    return core.snapshot({ method, url: url.href.split("#")[0], headers: Object.fromEntries(shown), body: shownBody });
  } catch (error) {
    return asFault(error);
  }
}

/** Follows the Fetch standard, and also keeps every concealed header from another origin. */
function nextHop(core: Core, hop: Hop, response: Response, location: string): Hop {
  const url = new URL(location, hop.url);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new TypeError("fetch failed: the redirect is not to a plain HTTP URL");
  if (hop.redirects === MOST_REDIRECTS) throw new TypeError("fetch failed: too many redirects");
  const next: Hop = {
    ...hop,
    url,
    headers: new Headers(hop.headers),
    redirects: hop.redirects + 1,
    previous: response,
  };
  if (response.status === 303 ? hop.method !== "HEAD" : response.status <= 302 && hop.method === "POST") {
    [next.method, next.body] = ["GET", undefined];
    for (const name of BODY_HEADERS) next.headers.delete(name);
  }
  for (const [name, value] of url.origin === hop.url.origin ? [] : hop.headers) {
    if (name === "host" || name === "referer" || concealed(core, name, value)) next.headers.delete(name);
  }
  return next;
}

export function gatedFetch(core: Core, run: RunFetch): Gate["fetch"] {
  // Taken now, so that `globalThis.fetch = gate.fetch` does not call itself.
  const send = globalThis.fetch;

  return async (input, init, options = {}) => {
    const request = new Request(input, init);
    // Of `init`, what says how to send and adds nothing to the message.
    const transport = {
      dispatcher: (init as { dispatcher?: unknown } | undefined)?.dispatcher,
      integrity: request.integrity,
    };

    async function follow(hop: Hop, options: FetchOptions): Promise<Response> {
      const { method, url, headers, body = null, redirects, previous } = hop;
      const { signal } = request;
      const callId = options.callId && redirects > 0 ? `${options.callId} redirect ${redirects}` : options.callId;
      const sendHop = () =>
        send(url, { ...transport, method, headers, body, signal, redirect: "manual" } as RequestInit);
      const outcome = await run(describeHop(core, hop), sendHop, { ...options, callId, signal });
      if (outcome.status !== "done") {
        throw notRun(
          outcome,
          previous && { response: previous, follow: (again) => follow(hop, { ...options, ...again }) },
        );
      }
      const response = outcome.value;
      const location = response.headers.get("location");
      if (request.redirect === "manual" || location === null || !REDIRECTS.includes(response.status)) {
        return redirects > 0 ? Object.defineProperty(response, "redirected", { value: true }) : response;
      }
      await response.body?.cancel();
      if (request.redirect === "error") throw new TypeError("fetch failed: unexpected redirect");
      return follow(nextHop(core, hop, response, location), { ...options, token: undefined });
    }

    return follow(await firstHop(core, request, init?.body instanceof FormData), options);
  };
}
