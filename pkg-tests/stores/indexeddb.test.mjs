import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { storeChecks } from "confirmgate/conformance";
import { newPage, newProfile } from "../support/browser.mjs";
import { newFolder } from "../support/gate.mjs";
import { FULL, needsChromium } from "../support/needs.mjs";
import { startSite } from "../support/site.mjs";
import { until } from "../support/until.mjs";

const APPROVALS = FULL ? 10_000 : 200;
const TAB = join(import.meta.dirname, "../support/tab.mjs");
const pay = (n) => ({ tool: "pay", args: { n } });
const perform = (page, ...task) => page.evaluate(([name, input]) => globalThis.tasks[name](input), task);

/** A profile on disk, since a private window keeps its databases in memory. */
async function start(t) {
  const [site, folder] = [await startSite(t, TAB), newFolder()];
  async function openTab(profile) {
    const page = await profile.newPage();
    await page.goto(site.url);
    return page;
  }
  const profile = await newProfile(t, folder);
  return { ...site, folder, profile, openTab, page: await openTab(profile) };
}

test("it passes the conformance suite", needsChromium, async (t) => {
  const { page } = await start(t);
  for (const { name } of storeChecks) await t.test(name, () => perform(page, "check", name));
});

test(`three tabs and a worker racing over ${APPROVALS} approvals start each once`, needsChromium, async (t) => {
  const { page, profile, openTab, effects } = await start(t);
  const calls = Array.from({ length: APPROVALS }, (_, n) => [
    pay(n),
    n % 2 ? { scope: `job ${n % 50}`, callId: `${n}` } : {},
  ]);
  for (const [n, token] of (await perform(page, "approve", calls)).entries()) if (n % 2 === 0) calls[n][1] = { token };
  const tabs = [page, await openTab(profile), await openTab(profile)];
  const inWorker = (calls) =>
    new Promise((onmessage, onerror) =>
      Object.assign(new Worker("/tab.js", { type: "module" }), { onmessage, onerror }).postMessage(["run", calls]),
    ).then(({ data }) => data);
  const results = await Promise.all([page.evaluate(inWorker, calls), ...tabs.map((tab) => perform(tab, "run", calls))]);
  assert.deepEqual(
    effects.map(({ n }) => n).sort((a, b) => a - b),
    calls.map((_, n) => n),
  );
  assert.equal(results.flat().filter((result) => result.startsWith("already_used")).length, 3 * APPROVALS);
  assert.deepEqual(await perform(page, "verify"), { ok: true, entries: APPROVALS * 7 });
});

test("a browser that is killed leaves the outcome unknown", needsChromium, async (t) => {
  const { page, profile, folder, openTab, effects } = await start(t);
  const [token] = await perform(page, "approve", [[pay(1)]]);
  await perform(page, "hang", [pay(1), { token }]);
  await until(() => effects.length);
  const session = await profile.browser().newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const closed = profile.waitForEvent("close");
  process.kill(processInfo.find(({ type }) => type === "browser").id, "SIGKILL");
  await closed;
  const again = await openTab(await newProfile(t, folder));
  assert.deepEqual(await perform(again, "run", [[pay(1), { token }]]), ["already_used unknown"]);
  assert.deepEqual(
    [(await perform(again, "unknown")).length, effects.length, (await perform(again, "verify")).ok],
    [1, 1, true],
  );
});

test("over its quota it runs nothing, and recovers", needsChromium, async (t) => {
  const { page, profile, url: origin, effects } = await start(t);
  const session = await profile.newCDPSession(page);
  const look = [[{ tool: "look" }]];
  await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
  assert.match((await perform(page, "run", look))[0], /^store_failed .*quota/i);
  assert.equal(effects.length, 0);
  await session.send("Storage.overrideQuotaForOrigin", { origin });
  assert.deepEqual([await perform(page, "run", look), (await perform(page, "verify")).ok], [["done"], true]);
});

test("it gives way to a newer version, and then refuses its format", needsChromium, async (t) => {
  const page = await newPage(t);
  await page.goto((await startSite(t, TAB)).url);
  const look = [[{ tool: "look" }]];
  assert.deepEqual([await perform(page, "run", look), (await perform(page, "verify")).ok], [["done"], true]);
  await page.evaluate(() =>
    new Promise((onsuccess) => Object.assign(indexedDB.open("confirmgate", 3), { onsuccess })).then(() => {}),
  );
  assert.match(
    (await perform(page, "run", look))[0],
    /^store_failed .*format 3 and this version reads 2; upgrade confirmgate/,
  );
});
