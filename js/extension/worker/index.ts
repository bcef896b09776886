// The service worker. Its listeners must all be added in this first turn, or an event would not wake it.

import { openPassage } from "../rules/session.js";
import { FRAMES, SOCKETS } from "../rules/static.js";
import { onError } from "./blocked.js";
import { abandon, answerNavigation, serveFormPage } from "./forms/holds.js";
import { forget, onNavigation, onOpened } from "./forms/source.js";
import { withdrawLeftovers } from "./held.js";
import { openLink } from "./link.js";
import { watchForLauncher } from "./network.js";
import { answerPage } from "./routes.js";
import { serveScript } from "./scripts.js";
import { fixed } from "./settings.js";
import { current, exemptTab, FORM_PAGE } from "./state.js";

interface FetchEvent extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

const { runtime, webNavigation, webRequest } = chrome;
/** No page can frame these or navigate to them. The form page is another matter, and so decides nothing. */
const DECIDING_PAGES = ["panel.html", "options.html"].map((page) => runtime.getURL(page));

addEventListener("fetch", (event) => {
  const { request } = event as FetchEvent;
  if (request.mode === "navigate" && request.url.startsWith(FORM_PAGE))
    (event as FetchEvent).respondWith(answerNavigation(request));
});

runtime.onConnect.addListener((port) =>
  port.sender?.url?.startsWith(FORM_PAGE) ? serveFormPage(port) : serveScript(port),
);

runtime.onMessage.addListener((message, { url = "", origin }, respond) => {
  if (origin !== location.origin || !DECIDING_PAGES.includes(url.replace(/[?#].*/, ""))) return false;
  answerPage(message).then(
    (value) => respond({ value }),
    ({ code, message }) => respond({ error: { code, message } }),
  );
  return true;
});

webRequest.onBeforeRequest.addListener(onNavigation, { urls: ["*://*/*"], types: [...FRAMES] });
webRequest.onErrorOccurred.addListener(onError, { urls: ["<all_urls>"] });
webNavigation.onCreatedNavigationTarget.addListener(onOpened);
webNavigation.onErrorOccurred.addListener(({ tabId, frameId, error }) => {
  if (error === "net::ERR_BLOCKED_BY_CLIENT") forget(tabId, frameId);
  abandon(tabId, frameId);
});
chrome.tabs.onRemoved.addListener((tabId) => {
  abandon(tabId);
  exemptTab(tabId, false);
});
runtime.onStartup.addListener(current);
watchForLauncher();

chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
withdrawLeftovers();
Promise.all([fixed, current()]).then(async ([given]) => {
  if (!given) return;
  await openPassage({ isAllowed: true, condition: { resourceTypes: [...SOCKETS], initiatorDomains: [runtime.id] } });
  openLink(given.link);
});
