// What was not sent and never asked about. It is kept in memory until the browser closes.

import { isRouted } from "../rules/policy.js";
import { current } from "./state.js";

export interface Blocked {
  method: string;
  /** Without the query, which may hold a secret. */
  destination: string;
  reason: string;
  isBeacon: boolean;
  count: number;
}

const MOST_ENTRIES = 200;
const SAVE_MS = 200;
export const BEACON = "A background beacon, which is dropped without asking.";
const NAMED_GET =
  "The policy names this endpoint, or the URL overrides the method. Only a navigation or fetch can wait for approval.";

const entries = chrome.storage.session
  .get<{ blocked?: [string, Blocked][] }>("blocked")
  .then(({ blocked }) => new Map(blocked));
let saving: ReturnType<typeof setTimeout> | undefined;

async function change(method: string, { protocol, host, pathname }: URL, reason: string, by: number): Promise<void> {
  const known = await entries;
  const destination = `${protocol}//${host}${pathname.slice(0, 200)}`;
  const key = [method, destination, reason].join(" ");
  const count = (known.get(key)?.count ?? 0) + by;
  known.delete(key);
  if (count > 0) known.set(key, { method, destination, reason, isBeacon: reason === BEACON, count });
  if (known.size > MOST_ENTRIES) known.delete(known.keys().next().value as string);
  if (saving !== undefined) return;
  saving = setTimeout(() => {
    saving = undefined;
    chrome.storage.session.set({ blocked: [...known] });
  }, SAVE_MS);
}

export const noteBlocked = (method: string, url: URL, reason: string): Promise<void> => change(method, url, reason, 1);

/** The shim tries a GET natively first, and brings it to the gate when that was blocked. */
export const noteCaptured = (method: string, url: URL): Promise<void> => change(method, url, NAMED_GET, -1);

export const listBlocked = async (): Promise<Blocked[]> => [...(await entries).values()].reverse();

export async function onError({
  error,
  type,
  method,
  url: text,
  tabId,
}: chrome.webRequest.OnErrorOccurredDetails): Promise<void> {
  if (error !== "net::ERR_BLOCKED_BY_CLIENT") return;
  const url = new URL(text);
  if (/^web(socket|transport)$/.test(type))
    return noteBlocked(method, url, "The policy does not list this host under webSockets.");
  // Another extension may have blocked it.
  if (/^(GET|HEAD|OPTIONS)$/.test(method))
    return isRouted((await current()).routes, url) ? noteBlocked(method, url, NAMED_GET) : undefined;
  if (type === "ping" || type === "csp_report") return noteBlocked(method, url, BEACON);
  if (type.endsWith("_frame"))
    return noteBlocked(method, url, "The form was submitted before the extension had started.");
  const source =
    tabId < 0
      ? "a shared or service worker"
      : "a worker, a synchronous call, a page that is closing, or a script that goes around fetch";
  return noteBlocked(method, url, `It comes from ${source}, so it cannot be held.`);
}
