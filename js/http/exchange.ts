// Takes one request through the gate, and sends it if the gate lets it go.

import type { Fault } from "../../generated/protocol.js";
import type { Outcome } from "../outcomes.js";
import type { CallOptions } from "../types.js";
import type { Core } from "../wasm/core.js";
import type { Snapshot } from "../wasm/tape.js";
import { lookUp, watchConnection } from "./addresses.js";
import { isBrowser } from "./init.js";
import { type Bytes, describeRequest, type OutgoingRequest, withoutBody } from "./request.js";

export type RunFetch = <Reply>(
  args: Snapshot | Fault,
  send: (args: unknown, context: { lane: string }) => Promise<Reply>,
  options: CallOptions,
) => Promise<Outcome<Awaited<Reply>>>;

export type AnyRequest = OutgoingRequest<Bytes | string>;

/** What the requests of one call have in common. */
export interface Client {
  core: Core;
  run: RunFetch;
  send(request: AnyRequest, init: RequestInit): Promise<Response>;
  follows: boolean;
}

/** In a browser, it gives a reply that is an opaque redirect wherever the gate would have had to see the target. */
async function sendFromPage({ core, send, follows }: Client, request: AnyRequest, init: RequestInit, isRead: boolean) {
  const page = globalThis.origin;
  if (!follows || !isRead || !core.query("followsWithinOrigin", { request: withoutBody(request), page }))
    return send(request, init);
  // This fails if a redirect leaves the origin, and only a second try tells that from a network error.
  return send(request, { ...init, redirect: "follow", mode: "same-origin" }).catch((error) =>
    error instanceof TypeError && request.mode !== "same-origin" ? send(request, init) : Promise.reject(error),
  );
}

export async function exchange(client: Client, request: AnyRequest, options: CallOptions): Promise<Outcome<Response>> {
  const { core, run } = client;
  const { args, headers, checksAddress } = describeRequest(core, request);
  const init: RequestInit = { headers, redirect: "manual" };
  if (isBrowser()) {
    return run(args, (_, { lane }) => sendFromPage(client, request, init, lane === "read"), options);
  }
  const send = () => client.send(request, init);
  // With a token or a floor, a request goes only if someone has approved it.
  if (!checksAddress || options.token || options.floor) return run(args, send, options);

  let floor: CallOptions["floor"];
  function mayReach(...addresses: string[]): boolean {
    floor = core.query("addressFloor", { url: request.url, addresses });
    return !floor;
  }
  // The look-up spares a private host the connection. The name may lead elsewhere by the time it is used, so the
  // connection is watched too.
  if (mayReach(...(await lookUp(request.url, options.signal)))) {
    try {
      // A call id may lead to a request that has been approved for its address.
      return await run(
        args,
        (_, { lane }) => (lane === "confirm" ? send() : watchConnection(request, mayReach, send)),
        options,
      );
    } catch (error) {
      if (!floor) throw error;
    }
  }
  return run(args, send, { ...options, floor });
}

/** Sends a request again for the browser to follow its redirects, which is an action of its own. */
export function exchangeUnseen({ core, run, send }: Client, request: AnyRequest, options: CallOptions) {
  const { args, headers } = describeRequest(core, request, { redirect: "follow" });
  const floor = core.query("hiddenRedirectFloor", withoutBody(request));
  return run(args, () => send(request, { headers, redirect: "follow" }), { ...options, floor });
}
