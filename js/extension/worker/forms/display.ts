// Shows a form's reply at the site's own origin, with its own headers, by answering a GET before it reaches the network.

import { openPassage } from "../../rules/session.js";
import { FRAMES } from "../../rules/static.js";

const LINGER_MS = 10_000;
/** The body has been decoded. */
const STALE_HEADERS = /^(content-encoding|content-length|transfer-encoding)$/;

export interface Page {
  url: string;
  status: number;
  headers: [string, string][];
  body: Uint8Array;
}

/** By tab. One debugger session serves one reply at a time. */
const turns = new Map<number, Promise<unknown>>();

async function intercept(tabId: number, page: Page, navigate: () => void): Promise<void> {
  const command = (session: chrome.debugger.DebuggerSession, method: string, params: Record<string, unknown>) =>
    chrome.debugger.sendCommand(session, method, params);
  const [url = ""] = page.url.split("#");
  const { promise: shown, resolve } = Promise.withResolvers<void>();
  const enabling: Promise<unknown>[] = [];
  const enable = async (session: chrome.debugger.DebuggerSession) => {
    await command(session, "Fetch.enable", {
      patterns: [{ urlPattern: url.replace(/[*?\\]/g, "\\$&"), resourceType: "Document" }],
    });
    await command(session, "Network.enable", {});
    await command(session, "Network.setBypassServiceWorker", { bypass: true });
    await command(session, "Target.setAutoAttach", {
      autoAttach: true,
      waitForDebuggerOnStart: false,
      flatten: true,
      filter: [{ type: "iframe" }],
    });
  };
  async function listen(session: chrome.debugger.DebuggerSession, method: string, params?: object) {
    const { sessionId, requestId } = Object(params);
    if (session.tabId !== tabId) return;
    if (method === "Target.attachedToTarget") enabling.push(enable({ tabId, sessionId }).catch(() => {}));
    if (method !== "Fetch.requestPaused") return;
    const responseHeaders = page.headers
      .filter(([name]) => !STALE_HEADERS.test(name))
      .map(([name, value]) => ({ name, value }));
    await command(session, "Fetch.fulfillRequest", {
      requestId,
      responseCode: page.status,
      responseHeaders,
      body: page.body.toBase64(),
    });
    resolve();
  }
  await chrome.debugger.attach({ tabId }, "1.3");
  chrome.debugger.onEvent.addListener(listen);
  let close: (() => Promise<void>) | undefined;
  try {
    enabling.push(enable({ tabId }));
    for (const enabled of enabling) await enabled;
    // The policy may name this URL.
    close = await openPassage({
      isAllowed: true,
      condition: {
        tabIds: [tabId],
        resourceTypes: [...FRAMES],
        requestMethods: ["get"],
        urlFilter: `|${page.url}|`,
        isUrlFilterCaseSensitive: true,
      },
    });
    navigate();
    setTimeout(resolve, LINGER_MS);
    await shown;
  } finally {
    await close?.();
    chrome.debugger.onEvent.removeListener(listen);
    await chrome.debugger.detach({ tabId }).catch(() => {});
  }
}

/** `navigate` must take a frame of the tab to the page's URL. */
export function display(tabId: number, page: Page, navigate: () => void): Promise<void> {
  const turn = Promise.resolve(turns.get(tabId)).then(() => intercept(tabId, page, navigate));
  const over: Promise<unknown> = turn.catch(() => {}).then(() => turns.get(tabId) === over && turns.delete(tabId));
  turns.set(tabId, over);
  return turn;
}
