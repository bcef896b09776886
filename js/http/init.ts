// From what a caller passed to `gate.fetch` to the first request, and to the settings with which each one is sent.

import { misuse } from "../errors.js";
import type { Core } from "../wasm/core.js";
import { type Bytes, headerOf, type OutgoingRequest, settleBoundary } from "./request.js";
import { readBody } from "./streams.js";

/** The boundaries that runtimes make up for a FormData. A caller's own boundary is sent as it is. */
const RANDOM_BOUNDARY =
  /^multipart\/form-data; *boundary=(-*(?:formdata-undici-|WebKitFormBoundary|geckoformboundary)\w+)$/;

/** A browser sets `Cookie` and `Referer` itself, and hides redirects. */
export const isBrowser = (): boolean =>
  !new Request("http://host/", { headers: { cookie: "a" } }).headers.has("cookie");

export async function firstRequest(
  core: Core,
  given: Request,
  body: unknown,
): Promise<OutgoingRequest<Bytes | string>> {
  const { method, url, referrer, referrerPolicy, mode, signal } = given;
  if (isBrowser() && mode === "no-cors" && new URL(url).origin !== globalThis.origin)
    throw misuse('mode "no-cors" makes a browser follow redirects at another origin, where the gate cannot see them');
  const cookies = isBrowser() && { credentials: given.credentials };
  const request = {
    method,
    url,
    headers: [...given.headers],
    referrer,
    referrerPolicy,
    mode,
    ...cookies,
    redirects: 0,
  };
  // Encoding a text and decoding it again would cost more than the rest of the call.
  if (typeof body === "string" && !RANDOM_BOUNDARY.test(headerOf(request, "content-type") ?? ""))
    return { ...request, body: body.toWellFormed() };
  const bytes = given.body ? await readBody(given.body, core.limits.bytes, signal) : undefined;
  return settleBoundary(core, { ...request, body: bytes }, body instanceof FormData ? undefined : RANDOM_BOUNDARY);
}

/** Whatever is not part of the message goes to the runtime as it was given, a runtime's own members included. */
export function sendingSettings(given: Request, init: RequestInit | undefined): RequestInit {
  const { cache, credentials, keepalive, mode, signal, integrity, referrer, referrerPolicy } = given;
  // Anywhere but in a browser, the referrer is among the headers, and the gate checks the integrity.
  const own = isBrowser() ? { integrity, referrer, referrerPolicy } : { integrity: "", referrer: "" };
  // A request that a service worker got for a navigation cannot be made again in that mode.
  const settings = { cache, credentials, keepalive, mode: mode === "navigate" ? "same-origin" : mode, signal, ...own };
  return { ...init, ...settings } as RequestInit;
}
