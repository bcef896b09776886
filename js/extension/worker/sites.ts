import { getDomain } from "tldts";

function siteOf(address: string | URL): string | undefined {
  const url = URL.parse(URL.parse(address)?.origin ?? "");
  return url ? `${url.protocol}//${getDomain(url.hostname, { allowPrivateDomains: true }) ?? url.hostname}` : undefined;
}

/** An opaque origin is the same site as nothing. */
export const isSameSite = (a: string | URL, b: string | URL): boolean =>
  siteOf(a) !== undefined && siteOf(a) === siteOf(b);
