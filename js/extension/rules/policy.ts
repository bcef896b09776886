// Draws the rules for the settings from the URL patterns that the core gives.

import type { UrlPattern } from "../../../generated/protocol.js";
import {
  block,
  type Condition,
  EVERY_TYPE,
  FRAMES,
  NOT_A_READ,
  numbered,
  OVERRIDE_QUERIES,
  Priority,
  type Rule,
  SOCKETS,
} from "./static.js";

export interface Route {
  regexFilter: string;
  requestDomains?: string[];
}

/** The browser takes only short expressions, so parts are left off until it takes this one. That only widens it. */
async function longestSupported(parts: string[]): Promise<string> {
  for (let count = parts.length; ; count--) {
    const regex = parts.slice(0, count).join("");
    if ((await chrome.declarativeNetRequest.isRegexSupported({ regex, isCaseSensitive: false })).isSupported)
      return regex;
  }
}

/** The conditions for the GETs that do not simply pass. */
export async function drawRoutes(patterns: UrlPattern[]): Promise<Route[]> {
  const draw = async ({ domain, parts }: UrlPattern) => ({
    regexFilter: await longestSupported(parts),
    requestDomains: [domain],
  });
  const routes = await Promise.all(patterns.map(draw));
  return [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()];
}

export const isWithin = (host: string, domain: string): boolean => `.${host.replace(/\.$/, "")}`.endsWith(`.${domain}`);

/** Whether the browser stops a GET of this URL under the rules that were drawn. */
export function isRouted(routes: Route[], url: URL): boolean {
  const takes = ({ regexFilter, requestDomains }: Route) =>
    (requestDomains?.some((domain) => isWithin(url.hostname, domain)) ?? true) &&
    new RegExp(regexFilter, "i").test(url.href);
  return routes.some(takes) || OVERRIDE_QUERIES.some((regexFilter) => takes({ regexFilter }));
}

export const exempt = (condition: Condition): Omit<Rule, "id"> => ({
  priority: Priority.Exempt,
  action: { type: "allow" },
  condition: { ...EVERY_TYPE, ...condition },
});

const socketRule = ({ domain, parts }: UrlPattern) =>
  exempt({ resourceTypes: [...SOCKETS], requestDomains: [domain], regexFilter: parts.join("") });

/** These outlast a restart of the browser. */
export function lastingRules(routes: Route[], sockets: UrlPattern[], exemptSites: string[]): Rule[] {
  const sites = exemptSites.length > 0 ? [exempt({ initiatorDomains: exemptSites })] : [];
  return numbered([...routes.map(block), ...sockets.map(socketRule), ...sites], 1);
}

/** Turns a navigation that would be blocked into one to `prefix` and its URL, which keeps its body. */
export function captureRules(routes: Route[], prefix: string): Omit<Rule, "id">[] {
  const conditions: Condition[] = [
    { ...NOT_A_READ, regexFilter: "" },
    ...OVERRIDE_QUERIES.map((regexFilter) => ({ regexFilter })),
    ...routes,
  ];
  return conditions.map(({ regexFilter = "", ...condition }) => ({
    priority: Priority.Capture,
    action: { type: "redirect", redirect: { regexSubstitution: `${prefix}\\0` } },
    // Only what is matched is replaced, so the match has to begin where the URL does.
    condition: {
      ...condition,
      resourceTypes: [...FRAMES],
      regexFilter: regexFilter.startsWith("^") ? regexFilter : `^http.*${regexFilter}`,
    },
  }));
}
