// `gate.fetch`: each request of a call, from the first to the last redirect, is an action of its own.

import type { HttpReply } from "../../generated/protocol.js";
import { notRun } from "../gate/not-run.js";
import type { FetchOptions } from "../types.js";
import type { Core } from "../wasm/core.js";
import { type AnyRequest, type Client, exchange, exchangeUnseen, type RunFetch } from "./exchange.js";
import { HeldRedirects, type Progress } from "./held-redirects.js";
import { firstRequest, isBrowser, sendingSettings } from "./init.js";
import { checkIntegrity } from "./integrity.js";
import { describeRequest, isRedirect, nextRequest } from "./request.js";

export type { RunFetch };

const heldByGate = new WeakMap<Core, HeldRedirects>();

const replyOf = ({ status, headers }: Response): HttpReply => ({
  status,
  location: headers.get("location") ?? undefined,
  referrerPolicy: headers.get("referrer-policy") ?? undefined,
});

function markRedirected(response: Response): Response {
  const clone = response.clone.bind(response);
  return Object.defineProperties(response, {
    redirected: { value: true },
    clone: { value: () => markRedirected(clone()) },
  });
}

/** The same for a call and its retry. */
function nameOfCall(core: Core, first: AnyRequest, { scope, callId, requester }: FetchOptions): string {
  const { args } = describeRequest(core, first);
  const digest = "value" in args && core.query("digest", "fetch", args.tape);
  return JSON.stringify([digest, scope, callId, requester]);
}

export async function gatedFetch(
  core: Core,
  run: RunFetch,
  send: typeof fetch,
  given: Request,
  givenBody: unknown,
  init: RequestInit | undefined,
  options: FetchOptions = {},
): Promise<Response> {
  const settings = sendingSettings(given, init);
  const first = await firstRequest(core, given, givenBody);
  const client: Client = {
    core,
    run,
    follows: given.redirect === "follow",
    // A Request also has settings that cannot be read from it, such as its priority.
    send: ({ method, url, body = null, redirects }, own) =>
      send(redirects === 0 ? given : url, { ...settings, method, body, ...own }),
  };
  const held = heldByGate.get(core) ?? new HeldRedirects();
  heldByGate.set(core, held);
  let name: string | undefined;
  const call = () => (name ??= nameOfCall(core, first, options));

  async function finish(response: Response, request: AnyRequest): Promise<Response> {
    if (given.integrity && !isBrowser()) await checkIntegrity(response, given.integrity);
    return request.redirects > 0 ? markRedirected(response) : response;
  }

  async function follow(request: AnyRequest, options: FetchOptions, progress: Progress): Promise<Response> {
    const { replies, response: previous, tokens } = progress;
    const isUnseen = previous?.type === "opaqueredirect";
    const redirects = isUnseen ? 1 : request.redirects;
    const callId = options.callId && redirects > 0 ? `${options.callId} redirect ${redirects}` : options.callId;
    const own = { ifThrown: "unknown", ...options, callId, signal: given.signal } as const;
    if (name && !options.dryRun) held.forget(name);
    const outcome = await (isUnseen ? exchangeUnseen : exchange)(client, request, own);
    if (outcome.status !== "done") {
      if (!previous) throw notRun(outcome);
      if (outcome.status === "pending") held.keep(call(), progress, outcome.request);
      const again = (more?: FetchOptions) => follow(request, { ...options, ...more }, progress);
      throw notRun(outcome, { response: previous, follow: again });
    }

    const response = outcome.value;
    const reply = replyOf(response);
    const isHidden = response.type === "opaqueredirect";
    if (
      given.redirect === "manual" ||
      !(isHidden || (reply.location !== undefined && isRedirect(core, request, reply)))
    )
      return finish(response, request);
    await response.body?.cancel();
    if (given.redirect === "error") throw new TypeError("fetch failed: unexpected redirect");
    const { token, ...rest } = options;
    return follow(nextRequest(core, request, reply) ?? request, rest, {
      replies: [...replies, reply],
      response,
      tokens: token ? [...tokens, token] : tokens,
    });
  }

  const earlier = client.follows && !held.isEmpty ? held.find(call()) : undefined;
  // A token that an earlier request has spent is answered for by that request.
  if (!earlier || (options.token && earlier.tokens.includes(options.token))) {
    name = undefined;
    return follow(first, options, { replies: [], response: undefined, tokens: [] });
  }
  const resumed = earlier.replies.reduce((request, reply) => nextRequest(core, request, reply) ?? request, first);
  return follow(resumed, options, earlier);
}
