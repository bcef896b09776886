// The gate and the rules of the current settings.

import { type Assembly, assemble } from "../../gate/gate.js";
import { indexedDbStore } from "../../stores/indexeddb/index.js";
import { platformOf } from "../../wasm/platform.js";
import { drawRoutes, isWithin, lastingRules, type Route } from "../rules/policy.js";
import { exemptTabs, resetSessionRules, setExemptTabs } from "../rules/session.js";
import { EXTENSION_TOOLS } from "../tools.js";
import { fixed, loadSecret, loadSettings, type Settings, saveSettings } from "./settings.js";

export const FORM_PAGE = chrome.runtime.getURL("form.html");

const platform = platformOf({ wasm: (name) => fetch(`${name}.wasm`), tools: EXTENSION_TOOLS });

export interface State extends Assembly {
  settings: Settings;
  routes: Route[];
  exemptTabs: number[];
  /** A captured navigation arrives at this and its own URL. It holds a secret, so that a page cannot come directly. */
  capturePrefix: string;
}

async function capturePrefix(): Promise<string> {
  const { capture = crypto.randomUUID() } = await chrome.storage.session.get("capture");
  await chrome.storage.session.set({ capture });
  return `${FORM_PAGE}?${capture}=`;
}

async function start(settings: Settings, isFirst: boolean): Promise<State> {
  const { policy, exemptSites } = settings;
  const [assembly, prefix] = await Promise.all([
    loadSecret().then((secret) => assemble(platform, { policy, secret, store: indexedDbStore() })),
    capturePrefix(),
  ]);
  const { held, sockets } = assembly.core.query("routes", {});
  const routes = await drawRoutes(held);
  const rules = chrome.declarativeNetRequest;
  const removeRuleIds = (await rules.getDynamicRules()).map(({ id }) => id);
  const addRules = lastingRules(routes, sockets, exemptSites);
  if (removeRuleIds.length + addRules.length > 0) await rules.updateDynamicRules({ removeRuleIds, addRules });
  await resetSessionRules(routes, prefix, isFirst);
  return { ...assembly, settings, routes, exemptTabs: await exemptTabs(), capturePrefix: prefix };
}

let state = loadSettings().then((settings) => start(settings, true));

export const current = (): Promise<State> => state;

async function checkChangeable(): Promise<void> {
  if ((await fixed)?.policy) throw new Error("The program that launched this browser has fixed the settings.");
}

/** Requests that wait go on under the new policy. Settings that the browser refuses leave the old ones in force. */
export async function changeSettings(settings: Settings): Promise<void> {
  await checkChangeable();
  const before = state;
  const changed = before
    .catch(() => {})
    .then(async (old) => {
      const next = await start(settings, false);
      await saveSettings(settings);
      old?.gate.close();
      return next;
    });
  state = changed.catch(() => before);
  await changed;
}

export async function exemptTab(tabId: number, isExempt: boolean): Promise<void> {
  if (isExempt) await checkChangeable();
  const now = await state;
  if (now.exemptTabs.includes(tabId) === isExempt) return;
  now.exemptTabs = isExempt ? [...now.exemptTabs, tabId] : now.exemptTabs.filter((other) => other !== tabId);
  await setExemptTabs(now.exemptTabs);
}

export function isExempt({ exemptTabs, settings }: State, tabId: number, origin: string): boolean {
  const host = URL.parse(origin)?.hostname ?? "";
  return exemptTabs.includes(tabId) || settings.exemptSites.some((site) => isWithin(host, site));
}
