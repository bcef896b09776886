// Sends a captured navigation from the worker, one request after another, until the browser can take over again.

import { describe as describeError } from "../../../errors.js";
import { nextRequest, type OutgoingRequest } from "../../../http/request.js";
import { readBody } from "../../../http/streams.js";
import { openPermit, type Permit, replyOf } from "../../rules/permit.js";
import { noteBlocked } from "../blocked.js";
import { describe, type Sender, throughGate } from "../held.js";
import { simplyPasses } from "../scripts.js";
import { current } from "../state.js";
import type { Page } from "./display.js";
import { isFirstParty, navigationHeaders, setCookies } from "./privileges.js";
import type { Source } from "./source.js";

const LARGEST_REPLY = 64 << 20;

/** What the form page says. */
export interface Notice {
  state: "waiting" | "sending" | "sent" | "rejected" | "blocked" | "unknown";
  text: string;
}

/** `redirect`: every URL that the navigation has had, and last the one to go on to. */
export type Ending = { redirect: URL[] } | { page: Page } | { notice: Notice; isEmpty?: true };

export interface Progress extends Omit<Sender, "scope"> {
  signal: AbortSignal;
  onSending(): Promise<void>;
}

async function permitFor(request: OutgoingRequest, source: Source, chain: URL[]): Promise<Permit> {
  const { core } = await current();
  return openPermit(request, {
    condition: { tabIds: [chrome.tabs.TAB_ID_NONE], initiatorDomains: [chrome.runtime.id] },
    request: await navigationHeaders(core, source, chain, request.method),
    ...(!isFirstParty(source, new URL(request.url)) && { response: { "set-cookie": undefined } }),
  });
}

async function send(
  { method, url, headers, body }: OutgoingRequest,
  source: Source,
  permit: Permit,
  told: Promise<void>,
) {
  const answer = await permit.use(async (url) => {
    await told;
    return fetch(url, {
      method,
      headers,
      body: body ?? null,
      credentials: "include",
      redirect: "manual",
      cache: "no-store",
    });
  });
  await setCookies(source, new URL(url), answer.head.values("set-cookie"));
  return answer;
}

const unshown = (cause: string): Ending => ({ notice: { state: "sent", text: `Its reply cannot be shown: ${cause}` } });

async function pageOf(
  { url }: OutgoingRequest,
  status: number,
  { headers, body: stream }: Response,
  signal: AbortSignal,
): Promise<Ending> {
  const body = stream ? await readBody(stream, LARGEST_REPLY, signal) : new Uint8Array();
  if (body.length > LARGEST_REPLY) return unshown(`it is larger than ${LARGEST_REPLY >> 20} MiB`);
  return { page: { url, status, headers: [...headers], body } };
}

/** `chain`: the URLs that led to `first`, and its own. It grows with each redirect. */
export async function submit(
  first: OutgoingRequest,
  source: Source,
  chain: URL[],
  { onSending, ...sender }: Progress,
): Promise<Ending> {
  const scope = `${source.initiator ?? "the address bar"} in tab ${source.tabId}`;
  for (let request = first; ; ) {
    const outcome = await throughGate(
      describe(await current(), request),
      { ...sender, scope },
      () => permitFor(request, source, chain),
      (permit) => send(request, source, permit, onSending()),
    );
    if (outcome.status !== "done") {
      const isRejected = outcome.status === "blocked" && outcome.code === "rejected";
      if (!isRejected) noteBlocked(request.method, new URL(request.url), outcome.reason);
      const before = chain.length > 1 ? "The form was sent, and its server redirected it elsewhere. As for that: " : "";
      return { notice: { state: isRejected ? "rejected" : "blocked", text: before + outcome.reason } };
    }
    const { sent: response, head } = outcome.value;
    if (head.status === 204 || head.status === 205)
      return { notice: { state: "sent", text: "The server had nothing to show." }, isEmpty: true };
    const state = await current();
    try {
      const next = nextRequest(state.core, request, replyOf(head));
      if (!next) return await pageOf(request, head.status, response, sender.signal);
      response.body?.cancel();
      request = next;
    } catch (error) {
      return unshown(describeError(error));
    }
    chain.push(new URL(request.url));
    if (simplyPasses(state, request)) return { redirect: chain };
  }
}
