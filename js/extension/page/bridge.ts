// The content script. It sends what the worker has let through, from the page's own frame, so that the browser itself
// applies the page's cookies, SameSite, CORS, Origin and Referer. The page can see neither it nor its requests.

import {
  type Captured,
  type Deliver,
  HANDSHAKE,
  initOf,
  type Order,
  type Proposed,
  type Send,
  type Verdict,
  type Witness,
} from "./messages.js";

const LARGEST_BODY = 32 << 20;
const SECRET_INPUTS =
  'input[type=password], input[autocomplete*="password" i], input[autocomplete*="cc-number" i], input[autocomplete*="cc-csc" i], input[autocomplete*="cc-exp" i], input[autocomplete*="one-time-code" i]';
const RECONNECT_MS = 100;
const MOST_RECONNECTS = 1000;

/** What was typed, too: a page may clear a field, or show it as text, before it sends it. */
const typed = new Map<EventTarget, string>();

function noteTyping(event: Event): void {
  const [input] = event.composedPath();
  if (input instanceof HTMLInputElement && (typed.has(input) || input.matches(SECRET_INPUTS)))
    typed.set(input, input.value);
}

function secrets(): string[] {
  const present = Array.from(document.querySelectorAll<HTMLInputElement>(SECRET_INPUTS), ({ value }) => value);
  return [...new Set([...present, ...[...typed.values()].reverse()])].map((value) => value.toWellFormed());
}

/** As the review reads it from a form that is not UTF-8. A link's query is encoded in the same way. */
function misread(value: string): string {
  const query = value.replace(/[\0-\x7f]+/g, encodeURIComponent);
  const link = Object.assign(document.createElement("a"), { href: `http://localhost/?v=${query}` });
  return new URLSearchParams(link.search).get("v") ?? value;
}

let submittedAt = 0;

function witness(): Witness {
  const spelt = secrets().flatMap((value) => [value, misread(value)]);
  const told = { origin, url: location.href, secrets: [...new Set(spelt)], submittedAt };
  submittedAt = 0;
  return told;
}

function replyOf(response: Response, { redirected, isUnfollowed, location }: Deliver, isOpaque: boolean): Verdict {
  const { status, statusText, url, type, body } = response;
  const blank = { status: 0, statusText: "", headers: [], redirected: false, body: null };
  if (isUnfollowed) return { ...blank, url, type: "opaqueredirect" };
  if (isOpaque) return { ...blank, url: "", type: "opaque" };
  const headers = [...response.headers];
  if (location !== undefined) headers.push(["location", location]);
  return { status, statusText, headers, url, type, redirected, body };
}

async function carry({ url, init: given, body, isFormData }: Captured, shim: MessagePort): Promise<Verdict> {
  // The page wrote the message, so this is what checks it.
  const request = new Request(url, given);
  const init = initOf(request);
  const followsInput = navigator.userActivation.isActive;
  const aborted = new AbortController();
  const isTooLarge = body !== null && ("size" in body ? body.size : body.byteLength) > LARGEST_BODY;
  let bytes = body && !isTooLarge ? new Uint8Array("size" in body ? await body.arrayBuffer() : body) : undefined;
  const proposed: Proposed = {
    url: request.url,
    init,
    body: isTooLarge || bytes?.toBase64(),
    isFormData: isFormData === true,
    followsInput,
  };
  const hints = secrets();
  let response: Response | undefined;
  let reported: Promise<void> | undefined;
  let isOpaque = false;

  async function send({ url, method, headers, body }: Send): Promise<boolean> {
    response?.body?.cancel();
    if (body !== true) bytes = body === undefined ? undefined : Uint8Array.fromBase64(body);
    const sending = {
      ...init,
      method,
      headers,
      body: bytes ?? null,
      redirect: "follow",
      keepalive: false,
      signal: aborted.signal,
    } as const;
    response = await fetch(url, sending).catch(() => undefined);
    isOpaque ||= response?.type === "opaque";
    return response !== undefined;
  }

  return new Promise((resolve) => {
    function connect(attempts: number): void {
      const worker = chrome.runtime.connect({ name: "script" });
      shim.onmessage = () => {
        aborted.abort();
        worker.disconnect();
      };
      worker.onMessage.addListener(async (order: Order) => {
        if (typeof order === "object" && "send" in order) {
          reported = send(order.send).then((isAnswered) => worker.postMessage(isAnswered));
          return;
        }
        // The worker sees a reply's head before this frame does.
        await reported?.catch(() => {});
        resolve(typeof order === "string" ? order : response ? replyOf(response, order.deliver, isOpaque) : "failed");
        worker.disconnect();
      });
      // The worker was stopped. It finds a request that is still held by its digest.
      worker.onDisconnect.addListener(() => {
        if (reported || chrome.runtime.lastError || attempts === MOST_RECONNECTS) resolve("failed");
        else setTimeout(connect, RECONNECT_MS, attempts + 1);
      });
      worker.postMessage({ ...proposed, secrets: hints });
    }
    connect(0);
  });
}

function accept(event: Event): void {
  const [port] = (event as MessageEvent).ports;
  if (!port) return;
  port.onmessage = async ({ data, ports: [shim] }) => {
    if (!shim) return;
    const verdict = await carry(data, shim).catch((): Verdict => "failed");
    shim.postMessage(verdict, typeof verdict === "object" && verdict.body ? [verdict.body] : []);
  };
}

// A port outlasts `document.open()`, which removes every listener of the window.
addEventListener(HANDSHAKE, accept, { once: true });
addEventListener("input", noteTyping, { capture: true, passive: true });
addEventListener(
  "formdata",
  () => {
    submittedAt = Date.now();
  },
  true,
);
chrome.runtime.onMessage.addListener((_, __, respond) => respond(witness()));
