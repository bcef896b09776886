// The rules that last until the browser closes: capture, exempt tabs, and passages for single requests.

import { captureRules, exempt, type Route } from "./policy.js";
import { type Condition, numbered, Priority, type Rule } from "./static.js";

const rules = chrome.declarativeNetRequest;
const EXEMPT_TABS = 1;
const FIRST_CAPTURE = 2;
const FIRST_PASSING = 100_000;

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
