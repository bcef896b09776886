// The rules that follow from the settings. They only sort requests roughly: what they stop goes to the core, if it can.

import type { Endpoint, Policy, ToolPolicy } from "../../index.js";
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

/** Spellings of a path or query that a server may decode into another. */
const DISGUISED_PATH = "^https?://[^/]*(/[^?#]*)?(//|;|%(2[d-f]|3[0-9b]|[46][1-9a-f]|[57][0-9a]|5[cf]|7e))";
const DISGUISED_QUERY = "\\?.*%(2[de]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5f)";

export interface Route {
  regexFilter: string;
  requestDomains?: string[];
}

const literal = (text: string) => text.replace(/[^\w*/=%-]/g, "\\$&");

function hostOf(pattern: string) {
  const { hostname } = new URL(`http://${pattern.replace(/^\*\./, "")}`);
  return { name: hostname.replace(/\.$/, ""), port: /:(\d+)$/.exec(pattern)?.[1], isParent: pattern.startsWith("*.") };
}

const portPattern = (port: string | undefined) =>
  !port ? "(:\\d+)?" : port === "80" || port === "443" ? `(:${port})?` : `:${port}`;

/** The browser takes only short expressions, so parts are left off until it takes this one. That only widens it. */
async function longestSupported(parts: string[]): Promise<string> {
  for (let count = parts.length; ; count--) {
    const regex = parts.slice(0, count).join("");
    if ((await chrome.declarativeNetRequest.isRegexSupported({ regex, isCaseSensitive: false })).isSupported)
      return regex;
  }
}

async function routesOf({ url }: Endpoint): Promise<Route[]> {
  const [, host = "", target] = /:\/\/([^/?]*)(.*)/s.exec(url) ?? [];
  const [{ name, port }, { pathname, searchParams }] = [hostOf(host), new URL(`http://host${target}`)];
  const path = pathname.replace(/\/+/g, "/").replace(/\/$/, "");
  // Past an encoded letter, upper and lower case cannot be matched here.
  const [plain = "", encoded] = path.split(/[%;]/);
  const steps = (plain.match(/\/\*$|./gs) ?? []).map((step) =>
    step === "/*" ? "([/?#].*)?" : step === "*" ? ".*" : literal(step),
  );
  const [parameter] = [...searchParams].filter((pair) => /^\w+=\w*$/.test(pair.join("=")));
  const ending =
    encoded !== undefined
      ? []
      : [`(/|\\.[^/?#]*)?${parameter ? "\\?" : "([?#]|$)"}`, ...(parameter ? [`.*${parameter.join("=")}`] : [])];
  const named = await longestSupported([`^https?://[^/]*${port ? portPattern(port) : ""}`, ...steps, ...ending]);
  return [named, DISGUISED_PATH, ...(parameter ? [DISGUISED_QUERY] : [])].map((regexFilter) => ({
    regexFilter,
    requestDomains: [name],
  }));
}

const fetchEntry = (policy: Policy): ToolPolicy => Object(policy.tools?.fetch);

/** The GETs that do not simply pass. */
export async function namedRoutes(policy: Policy): Promise<Route[]> {
  const mayBeRead = ({ method = "GET" }: Endpoint) =>
    [method].flat().some((name) => /^(GET|HEAD|OPTIONS)$/i.test(name ?? ""));
  const named = (fetchEntry(policy).endpoints ?? []).filter(
    (endpoint) => endpoint.lane !== "read" && mayBeRead(endpoint),
  );
  const routes = (await Promise.all(named.map(routesOf))).flat();
  return [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()];
}

export const isWithin = (host: string, domain: string): boolean => `.${host.replace(/\.$/, "")}`.endsWith(`.${domain}`);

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

function socketRule(pattern: string): Omit<Rule, "id"> {
  const { name, port, isParent } = hostOf(pattern);
  // The expression pins the number of labels, since a domain condition also covers subdomains.
  const labels = name.startsWith("[")
    ? "\\[[^/]*\\]"
    : `${isParent ? "[^/:@]+\\." : ""}${name.replace(/[^.]+/g, "[^/:@.]+").replace(/\+\./g, "+\\.")}`;
  return exempt({
    resourceTypes: [...SOCKETS],
    requestDomains: [name],
    regexFilter: `^\\w+://${labels}${portPattern(port)}/`,
  });
}

/** These outlast a restart of the browser. */
export function lastingRules(policy: Policy, routes: Route[], exemptSites: string[]): Rule[] {
  const sites = exemptSites.length > 0 ? [exempt({ initiatorDomains: exemptSites })] : [];
  return numbered([...routes.map(block), ...(fetchEntry(policy).webSockets ?? []).map(socketRule), ...sites], 1);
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
