// What a launcher asks before it lets the browser's traffic out.

const EVERY_SITE = { origins: ["<all_urls>"] };

// Not in `chrome.storage.local`: the browser empties this one when the extension is switched off, reloaded or crashes.
const { session } = chrome.storage;

/** Notes the launcher's name for this run of the extension, and sends this profile's traffic through its relay. */
export async function adopt(run: string, relay: chrome.proxy.ProxyServer, bypassList: string[]): Promise<void> {
  await session.set({ run });
  await chrome.proxy.settings.set({
    value: { mode: "fixed_servers", rules: { singleProxy: relay, bypassList } },
    scope: "regular_only",
  });
  const { levelOfControl } = await chrome.proxy.settings.get({});
  if (levelOfControl !== "controlled_by_this_extension")
    throw Object.assign(new Error("the browser's proxy is fixed by its administrator"), { code: "not_enforced" });
}

/** Gives the name of this run, unless the extension has been out of force at any time since it got that name. */
export async function currentRun(): Promise<unknown> {
  if (!(await chrome.permissions.contains(EVERY_SITE))) return undefined;
  return (await session.get("run")).run;
}

/** Only a launcher's copy of the extension has the permission `proxy`. */
export function watchForLauncher(): void {
  if (!chrome.proxy) return;
  chrome.permissions.onRemoved.addListener(() => session.remove("run"));
  // Every request waits for this worker's answer, so every request has to wake it.
  chrome.webRequest.onBeforeRequest.addListener(() => undefined, { urls: ["<all_urls>"] });
}
