// What the panel and the options page can ask of the worker.

import { reads, writes } from "../../ui/inbox/routes.js";
import { listBlocked } from "./blocked.js";
import { restored } from "./forms/holds.js";
import { repeats } from "./held.js";
import { fixed, loadSettings, type Settings } from "./settings.js";
import { changeSettings, current, exemptTab } from "./state.js";

const APPROVER = "the browser's user";

export const own = {
  overview: async (_: object) => ({
    blocked: await listBlocked(),
    repeats: repeats(),
    exemptTabs: (await current()).exemptTabs,
  }),
  settings: async (_: object) => ({ ...(await loadSettings()), isFixed: Boolean((await fixed)?.policy) }),
  save: (settings: Settings) => changeSettings(settings),
  exemptTab: ({ tabId, isExempt }: { tabId: number; isExempt: boolean }) => exemptTab(tabId, isExempt),
};

export async function answerPage({ name, input }: { name: string; input: never }): Promise<unknown> {
  // Settings that no longer work have to be open to repair.
  if (Object.hasOwn(own, name)) return own[name as keyof typeof own](input);
  const [{ gate }] = await Promise.all([current(), restored]);
  const routes = { ...reads(gate, APPROVER), ...writes(gate, APPROVER, () => {}), checkpoint: () => gate.checkpoint() };
  return routes[name as keyof typeof routes](input);
}
