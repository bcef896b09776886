// Where a captured navigation came from. Its fetch event has the body, and only `webRequest` knows the rest.

import { isRouted } from "../../rules/policy.js";
import { noteBlocked } from "../blocked.js";
import { current, isExempt } from "../state.js";

type Details = chrome.webRequest.OnBeforeRequestDetails;
type Place = Pick<Details, "tabId" | "frameId">;

export interface Source extends Place {
  /** Nothing if the user, and not a page, began the navigation. */
  initiator: string | undefined;
  /** The URLs of the frames around it, from the top down. */
  ancestors: string[];
  /** The URL of the document that began it, if that is known. */
  document: string | undefined;
  referrerPolicy: string;
}

const UNCLAIMED_MS = 3000;
const SECRETS_MS = 500;

const begun = new Set<Details>();
/** By tab, the frame that opened it. */
const openers = new Map<number, Place>();
const claiming = new Set<Request>();

export function onOpened({
  tabId,
  sourceTabId,
  sourceFrameId,
}: chrome.webNavigation.WebNavigationSourceCallbackDetails): void {
  openers.set(tabId, { tabId: sourceTabId, frameId: sourceFrameId });
  setTimeout(() => openers.delete(tabId), UNCLAIMED_MS);
}

export function onNavigation(details: Details): undefined {
  const { tabId, frameId, method, initiator = "" } = details;
  for (const other of begun) if (other.tabId === tabId && other.frameId === frameId) begun.delete(other);
  begun.add(details);
  setTimeout(async () => {
    const [state, url] = [await current(), new URL(details.url)];
    if (
      begun.delete(details) &&
      (method !== "GET" || isRouted(state.routes, url)) &&
      !isExempt(state, tabId, initiator)
    )
      noteBlocked(method, url, "The navigation could not be captured, as in a sandboxed frame.");
  }, UNCLAIMED_MS);
}

export function forget(tabId: number, frameId: number): void {
  for (const other of begun) if (other.tabId === tabId && other.frameId === frameId) begun.delete(other);
}

/** Throws unless exactly one navigation fits, since a body must never get another page's cookies. */
async function claim(request: Request, prefix: string): Promise<Details> {
  const bare = (url: string) => new URL(url).href.split("#")[0];
  const fits = ({ url, method }: Details) => method === request.method && bare(prefix + url) === bare(request.url);
  claiming.add(request);
  try {
    for (const deadline = performance.now() + UNCLAIMED_MS; performance.now() < deadline; ) {
      // Its answer comes after every event that the browser has already sent.
      await chrome.runtime.getPlatformInfo();
      const found = [...begun].filter(fits);
      const rivals = [...claiming].filter(({ url }) => url === request.url).length;
      if (new Set(found.map(({ initiator }) => initiator)).size > 1 || (found.length > 0 && found.length + rivals > 2))
        break;
      if (found[0] && begun.delete(found[0])) return found[0];
    }
    throw new Error("It is not clear which page submitted it. Submit it again.");
  } finally {
    claiming.delete(request);
  }
}

async function ancestorsOf({ tabId, parentFrameId }: Details): Promise<string[]> {
  const frames = parentFrameId < 0 ? [] : await chrome.webNavigation.getAllFrames({ tabId });
  const ancestors: string[] = [];
  for (let id = parentFrameId; id >= 0; ) {
    const frame = frames?.find((frame) => frame.frameId === id);
    ancestors.unshift(frame?.url ?? "about:blank");
    id = frame?.parentFrameId ?? -1;
  }
  return ancestors;
}

/** The document at `place` and what was typed into its secret inputs, if it is of the initiator's origin. */
async function documentAt({ tabId, frameId }: Place, initiator: string | undefined) {
  const asked = chrome.tabs.sendMessage<string, string[]>(tabId, "secrets", { frameId }).catch(() => []);
  const url = (await chrome.webNavigation.getFrame({ tabId, frameId }))?.url ?? "";
  if (!initiator || URL.parse(url)?.origin !== initiator) return [];
  const timeUp = new Promise<string[]>((resolve) => setTimeout(resolve, SECRETS_MS, []));
  return [{ url, secrets: await Promise.race([asked, timeUp]) }];
}

export async function sourceOf(
  request: Request,
  prefix: string,
): Promise<{ url: URL; source: Source; secrets: string[] }> {
  const details = await claim(request, prefix);
  const { url, tabId, frameId, parentFrameId, initiator } = details;
  // A form is in the frame that it navigates, in that frame's parent, or in the page that opened the tab.
  const places = [{ tabId, frameId }, { tabId, frameId: parentFrameId }, openers.get(tabId)];
  const [ancestors, ...found] = await Promise.all([
    ancestorsOf(details),
    ...places.map((place) => (place && place.frameId >= 0 ? documentAt(place, initiator) : [])),
  ]);
  const [documents, { referrerPolicy }] = [found.flat(), request];
  const source = { tabId, frameId, initiator, ancestors, document: documents[0]?.url, referrerPolicy };
  return { url: new URL(url), source, secrets: documents.flatMap(({ secrets }) => secrets) };
}
