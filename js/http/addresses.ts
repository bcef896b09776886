// Where a host name leads, on a runtime that can tell. Node's modules are asked for when needed, which keeps them from
// bundlers.

import type { Socket } from "node:net";

/** Node's `fetch` publishes here just before it writes a request, to a new connection or to one that it has kept. */
const ABOUT_TO_SEND = "undici:client:sendHeaders";

interface Sending {
  request: { origin: string | URL; method: string; path: string };
  socket: Socket;
}

/** Nothing if the name is unknown here, since a proxy or a dispatcher's own resolver may still know it. */
export function lookUp(url: string, signal: AbortSignal | undefined): Promise<string[]> {
  return new Promise<string[]>((resolve) => {
    signal?.addEventListener("abort", () => resolve([]));
    const dns = globalThis.process?.getBuiltinModule?.("node:dns");
    if (!dns || signal?.aborted) return resolve([]);
    dns.lookup(new URL(url).hostname, { all: true }, (_, found) => resolve(found?.map(({ address }) => address) ?? []));
  }).catch(() => []);
}

/**
 * Calls `send`. Whichever dispatcher that uses, a connection whose address `mayReach` refuses is closed before any of
 * the request is written to it.
 */
export async function watchConnection<Reply>(
  { method, url }: { method: string; url: string },
  mayReach: (address: string) => boolean,
  send: () => Promise<Reply>,
): Promise<Reply> {
  const { origin, pathname, search, port, protocol } = new URL(url);
  const ownPort = Number(port || (protocol === "https:" ? 443 : 80));
  function check(message: unknown): void {
    const { request, socket } = message as Sending;
    const isThisRequest =
      request.method === method &&
      String(request.origin).replace(/\/$/, "") === origin &&
      request.path.replace(/\?$/, "") === (pathname + search).replace(/\?$/, "");
    // A connection to another port is one to a proxy, which resolves the name itself.
    if (!isThisRequest || socket.remotePort !== ownPort) return;
    let isAllowed = false;
    try {
      isAllowed = mayReach(socket.remoteAddress ?? "");
    } catch {
      // An error here would be an uncaught one, and the request would go. The closed connection fails the call instead.
    }
    if (!isAllowed) socket.destroy(new Error("the gate closed a connection to a private address"));
  }
  const channels = globalThis.process?.getBuiltinModule?.("node:diagnostics_channel");
  channels?.subscribe(ABOUT_TO_SEND, check);
  try {
    return await send();
  } finally {
    channels?.unsubscribe(ABOUT_TO_SEND, check);
  }
}
