// One HTTP request on the wire: how it is shown, and where a redirect takes it.

import type { Fault } from "../../generated/protocol.js";
import { asFault } from "../gate/action.js";
import type { Core } from "../wasm/core.js";
import { tooManyBytes } from "../wasm/invalid-value.js";
import { type Snapshot, snapshot } from "../wasm/tape.js";

const MOST_REDIRECTS = 20;
export const REDIRECTS = [301, 302, 303, 307, 308];
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];

export type Bytes = Uint8Array<ArrayBuffer>;

/** Only the gate holds its headers and bytes, so they cannot change. */
export interface Hop<Body = Bytes> {
  method: string;
  url: URL;
  headers: Headers;
  body: Body | undefined;
  /** How many redirects led here. */
  redirects: number;
}

/** Replaces a multipart body's random boundary, so that a retry is the same action. */
export function settleBoundary(core: Core, hop: Hop, pattern = /^multipart\/form-data; *boundary=(\S+)$/): Hop {
  const random = pattern.exec(hop.headers.get("content-type") ?? "")?.[1];
  if (!hop.body || !random) return hop;
  const settled = core.query("settleBoundary", { body: hop.body, boundary: random });
  hop.body = settled.body as Bytes;
  hop.headers.set("content-type", `multipart/form-data; boundary=${settled.boundary}`);
  hop.headers.delete("content-length");
  return hop;
}

function concealed(core: Core, name: string, value: string): string | undefined {
  return core.query("concealHeader", { name, value });
}

function describeBytes(core: Core, body: Bytes): string | { base64: string } {
  const base64 = core.query("binaryBody", body);
  return base64 ? { base64 } : new TextDecoder("utf-8", { ignoreBOM: true }).decode(body);
}

/** The arguments that the policy and the approver see. */
export function describeHop(core: Core, { method, url, headers, body }: Hop<Bytes | string>): Snapshot | Fault {
  try {
    if (body && body.length > core.limits.bytes) throw tooManyBytes("the body", core.limits);
    const shown = [...new Set(headers.keys())].map((name) => {
      const value = headers.get(name) ?? "";
      return [name, concealed(core, name, value) ?? value];
    });
    const shownBody = typeof body === "object" ? describeBytes(core, body) : body;
    return snapshot(
      { method, url: url.href.split("#")[0], headers: Object.fromEntries(shown), body: shownBody },
      core.limits,
    );
  } catch (error) {
    return asFault(error);
  }
}

/** Follows the Fetch standard, and also keeps every concealed header from another origin. */
export function nextHop<Body>(core: Core, hop: Hop<Body>, status: number, location: string): Hop<Body> {
  const url = new URL(location, hop.url);
  if (!/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new TypeError("fetch failed: the redirect is not to a plain HTTP URL");
  if (hop.redirects === MOST_REDIRECTS) throw new TypeError("fetch failed: too many redirects");
  const next: Hop<Body> = {
    ...hop,
    url,
    headers: new Headers(hop.headers),
    redirects: hop.redirects + 1,
  };
  if (status === 303 ? hop.method !== "HEAD" : status <= 302 && hop.method === "POST") {
    [next.method, next.body] = ["GET", undefined];
    for (const name of BODY_HEADERS) next.headers.delete(name);
  }
  for (const [name, value] of url.origin === hop.url.origin ? [] : hop.headers) {
    if (name === "host" || name === "referer" || concealed(core, name, value)) next.headers.delete(name);
  }
  return next;
}
