// The rules that last until the browser closes: capture, exempt tabs, and permits for single requests.

import { captureRules, exempt, type Route } from "./policy.js";
import { type Condition, EVERY_TYPE, numbered, Priority, type Rule } from "./static.js";

const { declarativeNetRequest: rules, webRequest } = chrome;
const EXEMPT_TABS = 1;
const FIRST_CAPTURE = 2;
const FIRST_PASSING = 100_000;
const METHODS = ["connect", "delete", "get", "head", "options", "patch", "post", "put"] as const;
const HEADERS_LAG_MS = 2000;

let nextId = FIRST_PASSING;

/** Also removes the permits of a worker that was stopped. */
export async function resetSessionRules(routes: Route[], capturePrefix: string, isFirst: boolean): Promise<void> {
  const isStale = (id: number) => id !== EXEMPT_TABS && (isFirst || id < FIRST_PASSING);
  const removeRuleIds = (await rules.getSessionRules()).map(({ id }) => id).filter(isStale);
  await rules.updateSessionRules({
    removeRuleIds,
    addRules: numbered(captureRules(routes, capturePrefix), FIRST_CAPTURE),
  });
}

export async function exemptTabs(): Promise<number[]> {
  return (await rules.getSessionRules({ ruleIds: [EXEMPT_TABS] }))[0]?.condition.tabIds ?? [];
}

export function setExemptTabs(tabIds: number[]): Promise<void> {
  return rules.updateSessionRules({
    removeRuleIds: [EXEMPT_TABS],
    addRules: numbered(tabIds.length > 0 ? [exempt({ tabIds })] : [], EXEMPT_TABS),
  });
}

/** A header that is `undefined` is removed. */
export type HeaderChanges = Record<string, string | undefined>;

export interface Passage {
  condition: Condition;
  isAllowed: boolean;
  request?: HeaderChanges;
  response?: HeaderChanges;
}

/** Adds rules for one request, and gives what removes them. */
export async function openPassage({ condition, isAllowed, request, response }: Passage): Promise<() => Promise<void>> {
  const changes = (headers: HeaderChanges) =>
    Object.entries(headers).map(([header, value]) =>
      value ? ({ header, operation: "set", value } as const) : ({ header, operation: "remove" } as const),
    );
  const action = {
    type: "modifyHeaders",
    ...(request && { requestHeaders: changes(request) }),
    ...(response && { responseHeaders: changes(response) }),
  } as const;
  const wanted: Omit<Rule, "id">[] = [];
  if (isAllowed) wanted.push({ priority: Priority.Permit, action: { type: "allow" }, condition });
  if (request || response) wanted.push({ priority: Priority.Headers, action, condition });
  const addRules = numbered(wanted, nextId);
  nextId += wanted.length;
  await rules.updateSessionRules({ addRules });
  return () => rules.updateSessionRules({ removeRuleIds: addRules.map(({ id }) => id) });
}

/** A reply's status and headers as they came, before CORS or any rule has hidden some. */
export interface Head {
  status: number;
  values(name: string): string[];
}

/**
 * Lets `send` make one request. The rule names a random fragment, which no page and no server sees. The reply loses its
 * `Location`, or the browser would carry the fragment and the body on to wherever that points.
 */
export async function withPermit<Sent>(
  { url, method }: { url: URL; method: string },
  { condition, request, response }: Omit<Passage, "isAllowed">,
  send: (url: string) => Promise<Sent>,
): Promise<{ sent: Sent; head: Head }> {
  const fragment = `#${crypto.randomUUID()}`;
  const { promise: arrived, resolve, reject } = Promise.withResolvers<Head>();
  const watch = ({
    url,
    statusCode: status,
    responseHeaders = [],
    method: seen,
  }: chrome.webRequest.OnHeadersReceivedDetails): undefined => {
    const values = (name: string) =>
      responseHeaders.filter((header) => header.name.toLowerCase() === name).map(({ value = "" }) => value);
    // A preflight has the same URL.
    if (url.endsWith(fragment) && seen === method) resolve({ status, values });
  };
  webRequest.onHeadersReceived.addListener(watch, { urls: [`*://${url.hostname}/*`], types: ["xmlhttprequest"] }, [
    "responseHeaders",
    "extraHeaders",
  ]);
  const requestMethods = [METHODS.find((known) => known === method.toLowerCase()) ?? ("other" as const)];
  let [close, timer]: [(() => unknown)?, ReturnType<typeof setTimeout>?] = [];
  try {
    close = await openPassage({
      condition: { ...EVERY_TYPE, ...condition, urlFilter: `${fragment}|`, requestMethods },
      isAllowed: true,
      ...(request && { request }),
      response: { ...response, location: undefined },
    });
    const sent = await send(url.href.split("#")[0] + fragment);
    timer = setTimeout(() => reject(new Error("the reply's headers were not seen")), HEADERS_LAG_MS);
    return { sent, head: await arrived };
  } finally {
    clearTimeout(timer);
    webRequest.onHeadersReceived.removeListener(watch);
    close?.();
  }
}
