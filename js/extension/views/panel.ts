// The side panel: the inbox, this tab's switch, and what was blocked.

import { button, h } from "../../ui/element/dom.js";
import { defineReviewElement } from "../../ui/element/element.js";
import { escapeHidden } from "../../ui/element/text.js";
import { Detail } from "../../ui/inbox/page/detail.js";
import { QueueList } from "../../ui/inbox/page/queue.js";
import type { Blocked } from "../worker/blocked.js";
import { api, ask } from "./api.js";

const POLL_MS = 500;

const signElsewhere = () =>
  Promise.reject(new Error("This request needs an approver's key. Decide it in the inbox, outside this browser."));
const queue = new QueueList(refresh);
const detail = new Detail(api, signElsewhere, refresh);
const trouble = h("p", { className: "problem", role: "alert" });
const guard = h("input", { type: "checkbox", checked: true, onchange: () => switchTab().catch(complain) });
const blockedSummary = h("summary", "");
const blockedList = h("ul", "blocked");
const blocked = h("details", "", blockedSummary, blockedList);
const inbox = h("div", "inbox", queue.element, detail.element);
let listed = "";

function complain(error: unknown): void {
  trouble.textContent = escapeHidden((error as Error).message);
}

async function activeTab(): Promise<number> {
  return (await chrome.tabs.query({ active: true, currentWindow: true }))[0]?.id ?? chrome.tabs.TAB_ID_NONE;
}

async function switchTab(): Promise<void> {
  const isExempt = !guard.checked;
  await ask("exemptTab", { tabId: await activeTab(), isExempt });
}

function showBlocked(entries: Blocked[]): void {
  if (listed === JSON.stringify(entries)) return;
  listed = JSON.stringify(entries);
  const total = (isBeacon: boolean) =>
    entries.reduce((sum, entry) => sum + (entry.isBeacon === isBeacon ? entry.count : 0), 0);
  blockedSummary.textContent = `Blocked: ${total(false)} · Beacons dropped: ${total(true)}`;
  const row = ({ method, destination, reason, count }: Blocked) =>
    h(
      "li",
      "",
      h("code", "", escapeHidden(`${method} ${destination}`)),
      h("p", "note", escapeHidden(reason), count > 1 && ` ×${count}`),
    );
  blockedList.replaceChildren(...entries.toSorted((a, b) => +a.isBeacon - +b.isBeacon).map(row));
}

async function refresh(): Promise<void> {
  const [pending, overview, tabId] = await Promise.all([
    api.read("queue", { offset: String(queue.offset) }),
    ask("overview", {}),
    activeTab(),
  ]);
  queue.update(pending);
  queue.showRepeats(overview.repeats);
  queue.select(detail.id);
  showBlocked(overview.blocked);
  guard.checked = !overview.exemptTabs.includes(tabId);
  await detail.update(pending);
}

function route(): void {
  const id = /^#\/request\/(.+)/.exec(location.hash)?.[1];
  inbox.classList.toggle("open", id !== undefined);
  detail.open(id);
}

async function poll(): Promise<void> {
  await refresh().then(() => trouble.replaceChildren(), complain);
  setTimeout(poll, POLL_MS);
}

defineReviewElement();
queue.element.append(blocked);
const tools = [
  h("label", "switch", guard, "Guard this tab"),
  button("Options", () => chrome.runtime.openOptionsPage(), "link"),
];
document.body.append(h("header", "", h("h1", "", "confirmgate"), tools), trouble, h("main", "", inbox));
ask("settings", {}).then(({ isFixed }) => guard.toggleAttribute("disabled", isFixed));
addEventListener("hashchange", route);
route();
poll();
