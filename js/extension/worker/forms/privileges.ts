// The worker's own requests have every privilege. This takes a navigation's back to those of the page that began it.

import { parseSetCookie } from "set-cookie-parser";
import type { Core } from "../../../wasm/core.js";
import type { HeaderChanges } from "../../rules/session.js";
import { isSameSite } from "../sites.js";
import type { Source } from "./source.js";

const isSecure = ({ protocol, hostname }: URL) =>
  protocol === "https:" || /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(hostname);

export const isFirstParty = ({ ancestors }: Source, url: URL): boolean =>
  ancestors.every((frame) => /^about:/.test(frame) || isSameSite(frame, url));

/** `chain`: the URLs that the navigation has had, ending in this one. */
function refererOf(core: Core, { document, initiator = "", referrerPolicy }: Source, chain: URL[]): string | undefined {
  const question = { source: document ?? initiator, policy: referrerPolicy, urls: chain.map(String) };
  return core.query("referrer", question);
}

function originOf(core: Core, source: Source, chain: URL[]): string {
  const hasMoved = chain.some((url) => url.origin !== chain[0]?.origin);
  return hasMoved || !refererOf(core, source, chain) ? "null" : (source.initiator ?? "null");
}

/** What a navigation tells the server of where it came from. */
export function provenance(core: Core, source: Source, chain: URL[]): HeaderChanges {
  const { initiator } = source;
  const relation =
    initiator === undefined
      ? "none"
      : chain.every((url) => url.origin === initiator)
        ? "same-origin"
        : chain.every((url) => isSameSite(url, initiator))
          ? "same-site"
          : "cross-site";
  return {
    referer: refererOf(core, source, chain),
    "sec-fetch-site": isSecure(chain.at(-1) as URL) ? relation : undefined,
  };
}

async function allowsThirdParties(): Promise<boolean> {
  return (await chrome.privacy.websites.thirdPartyCookiesAllowed.get({})).value;
}

const partitionOf = (source: Source, url: URL) => ({
  topLevelSite: new URL(source.ancestors[0] ?? url).origin,
  hasCrossSiteAncestor: !isFirstParty(source, url),
});

async function cookiesOf(source: Source, url: URL, method: string): Promise<string> {
  const isOwnFrame = isFirstParty(source, url);
  const isOwnPage = source.initiator === undefined || isSameSite(source.initiator, url);
  const isLax = isOwnFrame && (isOwnPage || (source.frameId === 0 && method === "GET"));
  const goes = { strict: isOwnFrame && isOwnPage, lax: isLax, unspecified: isLax, no_restriction: true };
  const hasShared = isOwnFrame || (await allowsThirdParties());
  const jars = await Promise.all([
    hasShared ? chrome.cookies.getAll({ url: url.href }) : [],
    chrome.cookies.getAll({ url: url.href, partitionKey: partitionOf(source, url) }).catch(() => []),
  ]);
  const sent = jars.flat().filter(({ sameSite }) => goes[sameSite]);
  return sent.map(({ name, value }) => (name ? `${name}=${value}` : value)).join("; ");
}

export async function navigationHeaders(
  core: Core,
  source: Source,
  chain: URL[],
  method: string,
): Promise<HeaderChanges> {
  const url = chain.at(-1) as URL;
  const ifSecure = (value: string) => (isSecure(url) ? value : undefined);
  return {
    ...provenance(core, source, chain),
    origin: method === "GET" ? undefined : originOf(core, source, chain),
    cookie: await cookiesOf(source, url, method),
    accept: "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "upgrade-insecure-requests": "1",
    "sec-fetch-mode": ifSecure("navigate"),
    "sec-fetch-dest": ifSecure(source.frameId === 0 ? "document" : "iframe"),
    "sec-fetch-storage-access": undefined,
  };
}

/** Sets what the worker's request could not: partitioned cookies, and those that a third party may set. */
export async function setCookies(source: Source, url: URL, lines: string[]): Promise<void> {
  const isOwnFrame = isFirstParty(source, url);
  for (const cookie of parseSetCookie(lines, { decodeValues: false, split: false })) {
    const { name, value, domain, path, secure, httpOnly, maxAge, expires, partitioned } = cookie;
    if (cookie.sameSite?.toLowerCase() !== "none" || !(partitioned || (!isOwnFrame && (await allowsThirdParties()))))
      continue;
    const expirationDate = maxAge === undefined ? expires && expires.getTime() / 1000 : Date.now() / 1000 + maxAge;
    const partitionKey = partitioned ? partitionOf(source, url) : undefined;
    // A browser passes over a cookie that it will not take.
    await chrome.cookies
      .set({
        url: url.href,
        name,
        value,
        domain,
        path,
        secure,
        httpOnly,
        expirationDate,
        partitionKey,
        sameSite: "no_restriction",
      })
      .catch(() => {});
  }
}
