// A script's request, from the bridge's first message to its reply.

import { headerOf, isRedirect, nextRequest, type OutgoingRequest, settleBoundary } from "../../http/request.js";
import type { Order, Proposed } from "../page/messages.js";
import { type Head, openPermit, replyOf } from "../rules/permit.js";
import { isRouted } from "../rules/policy.js";
import { OVERRIDE_HEADERS } from "../rules/static.js";
import { BEACON, noteBlocked, noteCaptured } from "./blocked.js";
import { type Described, describe, throughGate } from "./held.js";
import { isSameSite } from "./sites.js";
import { current, isExempt, type State } from "./state.js";

type Port = chrome.runtime.Port;

export function simplyPasses({ routes }: State, request: OutgoingRequest): boolean {
  return (
    /^(GET|HEAD|OPTIONS)$/.test(request.method) &&
    !request.body &&
    !isRouted(routes, new URL(request.url)) &&
    OVERRIDE_HEADERS.every((name) => headerOf(request, name) === undefined)
  );
}

/** Analytics must not train anyone to click yes. A beacon to the page's own site after a click may be the action itself. */
function isBackground(
  { ruling }: Described,
  request: OutgoingRequest,
  { init, followsInput }: Proposed,
  origin: string,
): boolean {
  if (!init.keepalive || (followsInput && isSameSite(origin, request.url))) return false;
  return !/\.(endpoints|graphql)\[/.test(ruling?.rule ?? "");
}

/** As CORS would show it. */
function visibleLocation(head: Head, isOwn: boolean, { credentials }: Proposed["init"]): string | undefined {
  const exposed = head
    .values("access-control-expose-headers")
    .join()
    .toLowerCase()
    .split(/\s*,\s*/);
  return isOwn || exposed.includes("location") || (exposed.includes("*") && credentials !== "include")
    ? head.values("location")[0]
    : undefined;
}

/** What the page gets for a reply. Nothing, for a redirect that is to be followed. */
function orderFor(
  { core }: State,
  head: Head,
  request: OutgoingRequest,
  { init }: Proposed,
  origin: string,
): Order | undefined {
  const isUnfollowed = isRedirect(core, request, replyOf(head));
  if (isUnfollowed && init.redirect !== "manual") return init.redirect === "error" ? "failed" : undefined;
  const location = visibleLocation(head, new URL(request.url).origin === origin, init);
  return { deliver: { redirected: request.redirects > 0, isUnfollowed, location } };
}

/** Gives the last order, unless that has gone already. */
async function carry(
  port: Port,
  proposed: Proposed & { secrets: string[] },
  signal: AbortSignal,
): Promise<Order | undefined> {
  const state = await current();
  const { init, secrets } = proposed;
  const { origin = "null", tab, documentId } = port.sender ?? {};
  const tabId = tab?.id ?? chrome.tabs.TAB_ID_NONE;
  if (isExempt(state, tabId, origin)) return "native";
  const url = new URL(proposed.url);
  if (proposed.body === true)
    return noteBlocked(init.method, url, "Its body is too large to review.").then(() => "failed");
  const original = proposed.body === undefined ? undefined : Uint8Array.fromBase64(proposed.body);
  let request: OutgoingRequest = {
    method: init.method,
    url: url.href,
    headers: init.headers,
    body: original,
    redirects: 0,
  };
  if (simplyPasses(state, request)) return "native";
  if (proposed.isFormData) request = settleBoundary(state.core, request);
  if (isRouted(state.routes, url)) noteCaptured(request.method, url);
  let described = describe(state, request);
  if (isBackground(described, request, proposed, origin))
    return noteBlocked(request.method, url, BEACON).then(() => "failed");

  function send(url: string): Promise<void> {
    const body = request.body && (request.body === original || request.body.toBase64());
    signal.throwIfAborted();
    port.postMessage({ send: { url, method: request.method, headers: request.headers, body } } satisfies Order);
    return new Promise((resolve, reject) => {
      port.onMessage.addListener((isAnswered) => (isAnswered ? resolve() : reject(new TypeError("Failed to fetch"))));
      signal.addEventListener("abort", () => reject(signal.reason));
    });
  }

  async function newPermit() {
    const permit = openPermit(request, { condition: { tabIds: [tabId] } });
    // Sent before the bridge has reported, which spares the page a round trip.
    const tell = (order: Order | undefined) => order && !signal.aborted && port.postMessage(order);
    permit.head.then(
      (head) => tell(orderFor(state, head, request, proposed, origin)),
      () => {},
    );
    return permit;
  }

  for (;;) {
    const url = new URL(request.url);
    // Whether cookies go along is part of what is approved.
    const hasCookies = init.credentials === "include" || (init.credentials === "same-origin" && url.origin === origin);
    const scope = `${origin === "null" ? `a sandboxed frame ${documentId}` : origin} in tab ${tabId}${hasCookies ? "" : ", without cookies"}`;
    const outcome = await throughGate(described, { scope, secrets, signal }, newPermit, (permit) => permit.use(send));
    if (outcome.status !== "done") {
      if (outcome.status === "blocked" && !/^(rejected|already_used)$/.test(outcome.code))
        noteBlocked(request.method, url, outcome.reason);
      return "failed";
    }
    const { head } = outcome.value;
    if (orderFor(state, head, request, proposed, origin)) return undefined;
    request = nextRequest(state.core, request, replyOf(head)) ?? request;
    if (simplyPasses(state, request)) {
      await send(request.url);
      return { deliver: { redirected: true, isUnfollowed: false, location: undefined } };
    }
    described = describe(state, request);
  }
}

export function serveScript(port: Port): void {
  const gone = new AbortController();
  port.onDisconnect.addListener(() => gone.abort(chrome.runtime.lastError));
  port.onMessage.addListener(async (message) => {
    if (typeof message !== "object") return;
    const order = await carry(port, message, gone.signal).catch((): Order => "failed");
    if (order && !gone.signal.aborted) port.postMessage(order);
  });
}
