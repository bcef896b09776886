// A permit lets one request out. Its rule names a random fragment, which no page and no server sees. The reply loses its
// `Location`, or the browser would carry the fragment and the body on to wherever that points.

import type { HttpReply } from "../../../generated/protocol.js";
import { openPassage, type Passage } from "./session.js";
import { EVERY_TYPE } from "./static.js";

const { onHeadersReceived } = chrome.webRequest;
const METHODS = ["connect", "delete", "get", "head", "options", "patch", "post", "put"] as const;
const HEADERS_LAG_MS = 2000;

/** A reply's status and headers as they came, before CORS or any rule has hidden some. */
export interface Head {
  status: number;
  values(name: string): string[];
}

export const replyOf = (head: Head): HttpReply => ({
  status: head.status,
  location: head.values("location")[0],
  referrerPolicy: head.values("referrer-policy").join(),
});

export interface Permit {
  /** It comes as soon as the browser has it, and never if no reply does. */
  head: Promise<Head>;
  /** Lets `send` make the request, and then closes. Nothing else gives the fragment away. */
  use<Sent>(send: (url: string) => Promise<Sent>): Promise<{ sent: Sent; head: Head }>;
  close(): void;
}

export function openPermit(
  { url: target, method }: { url: string; method: string },
  { condition, request, response }: Omit<Passage, "isAllowed">,
): Permit {
  const url = new URL(target);
  const fragment = `#${crypto.randomUUID()}`;
  const { promise: head, resolve, reject } = Promise.withResolvers<Head>();
  const watch = ({
    url,
    statusCode: status,
    responseHeaders = [],
    method: seen,
  }: chrome.webRequest.OnHeadersReceivedDetails): undefined => {
    const values = (name: string) =>
      responseHeaders.filter((header) => header.name.toLowerCase() === name).map(({ value = "" }) => value);
    // A preflight has the same URL.
    if (url.endsWith(fragment) && seen === method) resolve({ status, values });
  };
  onHeadersReceived.addListener(watch, { urls: [`*://${url.hostname}/*`], types: ["xmlhttprequest"] }, [
    "responseHeaders",
    "extraHeaders",
  ]);
  const requestMethods = [METHODS.find((known) => known === method.toLowerCase()) ?? ("other" as const)];
  const opening = openPassage({
    condition: { ...EVERY_TYPE, ...condition, urlFilter: `${fragment}|`, requestMethods },
    isAllowed: true,
    ...(request && { request }),
    response: { ...response, location: undefined },
  });
  // A failure to open is for `use` to report.
  let opened = opening.catch(() => undefined) as Promise<(() => unknown) | undefined> | undefined;

  function close(): void {
    onHeadersReceived.removeListener(watch);
    opened?.then((remove) => remove?.());
    opened = undefined;
  }

  async function use<Sent>(send: (url: string) => Promise<Sent>) {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      await opening;
      const sent = await send(url.href.split("#")[0] + fragment);
      timer = setTimeout(() => reject(new Error("the reply's headers were not seen")), HEADERS_LAG_MS);
      return { sent, head: await head };
    } finally {
      clearTimeout(timer);
      close();
    }
  }

  return { head, use, close };
}
