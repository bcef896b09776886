// One HTTP request with its body. The core says how it is shown, and where a redirect takes it.

import type { Fault, HttpReply, HttpRequest } from "../../generated/protocol.js";
import { asFault } from "../gate/action.js";
import type { Core } from "../wasm/core.js";
import { tooManyBytes } from "../wasm/invalid-value.js";
import { type Snapshot, snapshot } from "../wasm/tape.js";

export type Bytes = Uint8Array<ArrayBuffer>;

/** Only the gate holds its headers and bytes, so they cannot change. */
export interface OutgoingRequest<Body = Bytes> extends HttpRequest {
  body: Body | undefined;
}

export interface Description {
  /** What the policy and the approver see. */
  args: Snapshot | Fault;
  /** What to send. */
  headers: [string, string][];
  /** The request passes only while its host leads to a public address. */
  checksAddress: boolean;
}

export const headerOf = ({ headers }: HttpRequest, name: string): string | undefined =>
  headers.find(([given]) => given === name)?.[1];

export const withoutBody = ({ body: _, ...request }: OutgoingRequest<unknown>): HttpRequest => request;

/** Replaces a multipart body's random boundary, so that a retry is the same action. */
export function settleBoundary(
  core: Core,
  request: OutgoingRequest,
  pattern = /^multipart\/form-data; *boundary=(\S+)$/,
): OutgoingRequest {
  const random = pattern.exec(headerOf(request, "content-type") ?? "")?.[1];
  if (!request.body || !random) return request;
  const settled = core.query("settleBoundary", { body: request.body, boundary: random });
  const body = settled.body as Bytes;
  const type = `multipart/form-data; boundary=${settled.boundary}`;
  const headers = request.headers.filter(([name]) => name !== "content-type");
  return { ...request, body, headers: [...headers, ["content-type", type]] };
}

function describeBytes(core: Core, body: Bytes): string | { base64: string } {
  const base64 = core.query("binaryBody", body);
  return base64 ? { base64 } : new TextDecoder("utf-8", { ignoreBOM: true }).decode(body);
}

/** `more`: further arguments to show. */
export function describeRequest(core: Core, request: OutgoingRequest<Bytes | string>, more?: object): Description {
  const { body } = request;
  try {
    if (body && body.length > core.limits.bytes) throw tooManyBytes("the body", core.limits);
    const { argsJson, headers, checksAddress } = core.query("describeRequest", withoutBody(request));
    const shownBody = typeof body === "object" ? describeBytes(core, body) : body;
    return {
      args: snapshot({ ...JSON.parse(argsJson), body: shownBody, ...more }, core.limits),
      headers,
      checksAddress,
    };
  } catch (error) {
    return { args: asFault(error), headers: [], checksAddress: false };
  }
}

export const isRedirect = (core: Core, request: OutgoingRequest<unknown>, reply: HttpReply): boolean =>
  core.query("redirect", { request: withoutBody(request), reply }).kind !== "none";

/** Gives nothing if the reply is no redirect, and throws as `fetch` does if it is one that must not be followed. */
export function nextRequest<Body>(
  core: Core,
  request: OutgoingRequest<Body>,
  reply: HttpReply,
): OutgoingRequest<Body> | undefined {
  const next = core.query("redirect", { request: withoutBody(request), reply });
  if (next.kind === "refused") throw new TypeError(`fetch failed: ${next.reason}`);
  return next.kind === "next" ? { ...next.request, body: next.keepsBody ? request.body : undefined } : undefined;
}
