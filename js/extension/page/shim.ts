// Runs in the page, which may tamper with it. That gains the page nothing: what is not captured is blocked.

import { capture, isPlainRead, isWeb } from "./capture.js";
import type { Reply } from "./messages.js";
import { shimXhr } from "./xhr.js";

const { fetch: nativeFetch, Request, Response } = globalThis;
const { sendBeacon: nativeBeacon } = Navigator.prototype;
const SIMPLE_TYPE = /^($|text\/plain|application\/x-www-form-urlencoded|multipart\/form-data)/;

/** The page will be gone before anyone could answer. Sent natively, its request is blocked and listed. */
function isLeaving(): boolean {
  return /^(pagehide|unload)$/.test(globalThis.event?.type ?? "");
}

function dress(response: Response, reply: Reply): Response {
  const clone = () => dress(Response.prototype.clone.call(response), reply);
  const { url, redirected, type } = reply;
  const own = Object.entries({ url, redirected, type, clone }).map(([name, value]) => [
    name,
    { value, writable: true, configurable: true },
  ]);
  return Object.defineProperties(response, Object.fromEntries(own));
}

function responseOf(reply: Reply): Response {
  const hasBody = ![204, 205, 304].includes(reply.status);
  return dress(reply.status === 0 ? Response.error() : new Response(hasBody ? reply.body : null, reply), reply);
}

async function gated(request: Request, body: unknown, native: () => Promise<Response>): Promise<Response> {
  const verdict = await capture(request, body);
  if (verdict === "failed") throw new TypeError("Failed to fetch");
  return verdict === "native" ? native() : responseOf(verdict);
}

globalThis.fetch = async function fetch(input, init) {
  const request = new Request(input, init);
  if (!isWeb(request.url) || isLeaving()) return nativeFetch(request);
  if (!isPlainRead(request.method, request.headers, request.body !== null))
    return gated(request, init?.body, () => nativeFetch(request));
  // It may have been blocked because the policy names its endpoint.
  return nativeFetch(request).catch((error) =>
    error instanceof TypeError ? gated(request, null, () => Promise.reject(error)) : Promise.reject(error),
  );
};

Navigator.prototype.sendBeacon = function sendBeacon(url, body) {
  const native = () => nativeBeacon.call(this, url, body);
  if (isLeaving()) return native();
  const mode = body instanceof Blob && !SIMPLE_TYPE.test(body.type) ? "cors" : "no-cors";
  const request = new Request(url, {
    method: "POST",
    body: body ?? null,
    mode,
    credentials: "include",
    keepalive: true,
  });
  if (!isWeb(request.url)) return native();
  capture(request, body).then((verdict) => verdict === "native" && native());
  return true;
};

shimXhr();
