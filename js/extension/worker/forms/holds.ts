// A captured navigation. A tab shows the form page while it waits. A frame just stays loading, so that its parent sees one load.

import { describe } from "../../../errors.js";
import { type OutgoingRequest, settleBoundary } from "../../../http/request.js";
import type { ApprovalRequest } from "../../../index.js";
import { openPassage } from "../../rules/session.js";
import { FRAMES } from "../../rules/static.js";
import { current, FORM_PAGE } from "../state.js";
import { display } from "./display.js";
import { provenance } from "./privileges.js";
import { type Source, sourceOf } from "./source.js";
import { type Ending, type Notice, submit } from "./submit.js";

/** The browser gives up on a fetch event after five minutes, and follows 20 redirects. */
const REDIRECT_AGAIN_MS = 240_000;
const LINGER_MS = 5000;
const SENDING: Notice = { state: "sending", text: "It has been let through." };
const LOST: Notice = {
  state: "unknown",
  text: "It may have arrived, but no reply did. Check before you submit it again.",
};
const UNCAPTURED: Notice = { state: "blocked", text: "The form is no longer held. Go back and submit it again." };

/** What outlasts the worker. The body is in the gate's store. */
interface Saved {
  source?: Source;
  chain?: string[];
  request?: string | undefined;
  notice: Notice;
}

export type PageOrder = Notice | { go: string };

const holds = new Map<string, Hold>();

class Hold {
  private ending: Ending | undefined;
  private page: chrome.runtime.Port | undefined;
  private hasPage = false;
  private changed = Promise.withResolvers<void>();
  readonly left = new AbortController();

  constructor(
    private readonly key: string,
    readonly saved: Saved,
  ) {
    holds.set(key, this);
  }

  private get url(): string {
    return `${FORM_PAGE}?hold=${this.key}`;
  }

  get isShown(): boolean {
    return this.page !== undefined;
  }

  private async tell(notice: Notice, request?: string): Promise<void> {
    Object.assign(this.saved, { notice, request });
    this.page?.postMessage(notice);
    this.changed.resolve();
    this.changed = Promise.withResolvers();
    await chrome.storage.session.set({ [this.key]: this.saved });
  }

  async start(request: OutgoingRequest, source: Source, chain: URL[], secrets: string[]): Promise<void> {
    const onHeld = ({ id }: ApprovalRequest) => {
      this.saved.chain = chain.map(String);
      this.tell(
        { state: "waiting", text: `Nothing has been sent to ${chain.at(-1)?.host}. The request is ${id}.` },
        id,
      );
    };
    const onSending = () => this.tell(SENDING);
    const failed = (error: unknown): Ending => ({
      notice: this.saved.notice === SENDING ? LOST : { state: "blocked", text: describe(error) },
    });
    this.end(
      await submit(request, source, chain, { secrets, signal: this.left.signal, onHeld, onSending }).catch(failed),
    );
  }

  end(ending: Ending): void {
    this.ending = ending;
    this.tell("notice" in ending ? ending.notice : { state: "sent", text: "The server has answered." });
    this.moveOn();
  }

  /** A reload keeps the navigation's initiator, where one that the form page began would count as the site's own. */
  private moveOn(): void {
    const { ending, page, saved } = this;
    if (!ending || !page || !saved.source || "notice" in ending) return;
    if ("redirect" in ending) return void chrome.tabs.reload(saved.source.tabId);
    this.ending = undefined;
    display(saved.source.tabId, ending.page, () => page.postMessage({ go: ending.page.url } satisfies PageOrder)).catch(
      (error) => this.tell({ state: "sent", text: `Its reply cannot be shown: ${describe(error)}` }),
    );
  }

  /** Answers the navigation, or gives nothing to let the form page load. */
  async respond(isAtOwnUrl: boolean): Promise<Response | undefined> {
    const { source } = this.saved;
    const isOver = () => !/^(waiting|sending)$/.test(this.saved.notice.state);
    const showsPage = () =>
      isOver() || this.hasPage || (source?.frameId === 0 && this.saved.notice.state === "waiting");
    for (const deadline = Date.now() + REDIRECT_AGAIN_MS; !showsPage(); ) {
      if (Date.now() >= deadline) return Response.redirect(this.url, 303);
      await Promise.race([this.changed.promise, new Promise((resolve) => setTimeout(resolve, deadline - Date.now()))]);
    }
    const { ending } = this;
    if (ending && "redirect" in ending && source) {
      const target = ending.redirect.at(-1) as URL;
      const condition = {
        tabIds: [source.tabId],
        resourceTypes: [...FRAMES],
        urlFilter: `|${target.href.split("#")[0]}`,
      };
      const request = provenance((await current()).core, source, ending.redirect);
      setTimeout(await openPassage({ condition, isAllowed: false, request }), LINGER_MS);
      this.forget();
      return Response.redirect(target, 303);
    }
    if (ending && "isEmpty" in ending && !this.hasPage) return new Response(null, { status: 204 });
    return isAtOwnUrl ? undefined : Response.redirect(this.url, 303);
  }

  connect(page: chrome.runtime.Port): void {
    this.page = page;
    this.hasPage = true;
    page.postMessage(this.saved.notice);
    page.onDisconnect.addListener(() => {
      void chrome.runtime.lastError;
      if (this.page === page) this.page = undefined;
      // It may only be reloading.
      setTimeout(() => this.page ?? this.forget(), LINGER_MS);
      this.forgetIfLeft();
    });
    this.moveOn();
  }

  private async forgetIfLeft(): Promise<void> {
    const { source } = this.saved;
    const frame = source && (await chrome.webNavigation.getFrame({ tabId: source.tabId, frameId: source.frameId }));
    if (!this.page && /^(https?|about|file):/.test(frame?.url ?? "")) this.forget();
  }

  forget(): void {
    this.left.abort();
    holds.delete(this.key);
    chrome.storage.session.remove(this.key);
  }
}

function requestOf({ args }: ApprovalRequest, chain: string[]): OutgoingRequest {
  const { method, headers, body } = args as {
    method: string;
    headers: Record<string, string>;
    body?: string | { base64: string };
  };
  const bytes =
    typeof body === "object"
      ? Uint8Array.fromBase64(body.base64)
      : body === undefined
        ? body
        : new TextEncoder().encode(body);
  return {
    method,
    url: chain.at(-1) ?? "",
    headers: Object.entries(headers),
    body: bytes,
    redirects: chain.length - 1,
  };
}

/** Takes up the holds of a worker that was stopped, before anything can decide them. */
export const restored: Promise<void> = chrome.storage.session.get<Record<string, Saved>>(null).then(async (all) => {
  for (const [key, saved] of Object.entries(all).filter(([key]) => key.startsWith("hold-"))) {
    const { source, chain = [], request: id } = saved;
    const request = id && (await (await current()).gate.request(id).catch(() => undefined));
    const hold = new Hold(key, saved);
    if (request && source)
      hold.start(
        requestOf(request, chain),
        source,
        chain.map((url) => new URL(url)),
        [],
      );
    else if (/^(waiting|sending)$/.test(saved.notice.state)) hold.end({ notice: id ? UNCAPTURED : LOST });
    setTimeout(() => hold.isShown || hold.forget(), LINGER_MS);
  }
});

async function capture(request: Request, prefix: string): Promise<Hold> {
  const hold = new Hold(`hold-${crypto.randomUUID()}`, { notice: { ...SENDING } });
  try {
    const [{ url, source, secrets }, body] = await Promise.all([
      sourceOf(request, prefix),
      request.method === "GET" ? undefined : request.bytes(),
    ]);
    const type = request.headers.get("content-type");
    abandon(source.tabId, source.frameId);
    hold.saved.source = source;
    const headers: [string, string][] = body && type ? [["content-type", type]] : [];
    const first = { method: request.method, url: url.href, headers, body, redirects: 0 };
    hold.start(settleBoundary((await current()).core, first), source, [url], secrets);
  } catch (error) {
    hold.end({ notice: { state: "blocked", text: describe(error) } });
  }
  return hold;
}

/** A frame has gone, or begun another navigation. With no `frameId`, the whole tab has. */
export function abandon(tabId: number, frameId?: number): void {
  for (const hold of holds.values()) {
    const { source } = hold.saved;
    if (source?.tabId === tabId && (frameId === undefined || (frameId === source.frameId && !hold.isShown)))
      hold.forget();
  }
}

export async function answerNavigation(request: Request): Promise<Response> {
  const [{ capturePrefix }] = await Promise.all([current(), restored]);
  const isCaptured = request.url.startsWith(capturePrefix);
  const hold = isCaptured
    ? await capture(request, capturePrefix)
    : holds.get(new URL(request.url).searchParams.get("hold") ?? "");
  return (await hold?.respond(!isCaptured)) ?? fetch(FORM_PAGE);
}

export async function serveFormPage(page: chrome.runtime.Port): Promise<void> {
  await restored;
  const hold = holds.get(new URL(page.sender?.url ?? FORM_PAGE).searchParams.get("hold") ?? "");
  if (hold) hold.connect(page);
  else page.postMessage(UNCAPTURED);
}
