// Where a captured navigation came from. Its fetch event has the body, and only `webRequest` knows the rest.

import type { Witness } from "../../page/messages.js";
import { isRouted } from "../../rules/policy.js";
import { noteBlocked } from "../blocked.js";
import { current, isExempt } from "../state.js";

type Details = chrome.webRequest.OnBeforeRequestDetails;

export interface Source {
  tabId: number;
  frameId: number;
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
/** By tab, the one that opened it. */
const openers = new Map<number, number>();
const claiming = new Set<Request>();

export function onOpened({ tabId, sourceTabId }: chrome.webNavigation.WebNavigationSourceCallbackDetails): void {
  openers.set(tabId, sourceTabId);
  setTimeout(() => openers.delete(tabId), UNCLAIMED_MS);
}

export function onNavigation(details: Details): undefined {
  const { tabId, frameId, method, initiator = "" } = details;
  for (const other of begun) if (other.tabId === tabId && other.frameId === frameId) begun.delete(other);
  begun.add(details);
  setTimeout(async () => {
    const state = await current();
    const url = new URL(details.url);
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

type Frame = chrome.webNavigation.GetAllFrameResultDetails;

function ancestorsOf(parentFrameId: number, frames: Frame[]): string[] {
  const parent = frames.find(({ frameId }) => frameId === parentFrameId);
  return parentFrameId < 0 ? [] : [...ancestorsOf(parent?.parentFrameId ?? -1, frames), parent?.url ?? "about:blank"];
}

/** The frames of a tab that have the initiator's origin. One with no URL of its own may have inherited it. */
async function witnessesIn(tabId: number, frames: Frame[], initiator: string | undefined): Promise<Witness[]> {
  const timeUp = new Promise<undefined>((resolve) => setTimeout(resolve, SECRETS_MS));
  const ask = ({ frameId }: Frame) =>
    chrome.tabs.sendMessage<string, Witness>(tabId, "witness", { frameId }).catch(() => undefined);
  const asked = frames.filter(({ url }) => initiator && (!url.startsWith("http") || new URL(url).origin === initiator));
  const answers = await Promise.all(asked.map((frame) => Promise.race([ask(frame), timeUp])));
  return answers.filter((answer) => answer !== undefined).filter(({ origin }) => origin === initiator);
}

const framesOf = async (tabId: number) => (await chrome.webNavigation.getAllFrames({ tabId })) ?? [];

export async function sourceOf(
  request: Request,
  prefix: string,
): Promise<{ url: URL; source: Source; secrets: string[] }> {
  const { url, tabId, frameId, parentFrameId, initiator } = await claim(request, prefix);
  // A form can be in any frame of the tab that it navigates, or of the one that opened it.
  const frames = await framesOf(tabId);
  const opener = openers.get(tabId);
  // Without a form, a frame most likely navigates itself.
  frames.sort((a, b) => Number(b.frameId === frameId) - Number(a.frameId === frameId));
  const found = await Promise.all([
    witnessesIn(tabId, frames, initiator),
    opener === undefined ? [] : framesOf(opener).then((frames) => witnessesIn(opener, frames, initiator)),
  ]);
  const witnesses = found.flat().sort((a, b) => b.submittedAt - a.submittedAt);
  const source = {
    tabId,
    frameId,
    initiator,
    ancestors: ancestorsOf(parentFrameId, frames),
    document: witnesses.find(({ url }) => url.startsWith("http"))?.url,
    referrerPolicy: request.referrerPolicy,
  };
  return { url: new URL(url), source, secrets: witnesses.flatMap(({ secrets }) => secrets) };
}
