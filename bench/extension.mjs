// What the extension adds to a page load and to a request that the policy lets through.

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { extensionPath, launchGuarded } from "confirmgate/playwright";
import { chromium } from "playwright-core";
import { chromiumPath as executablePath, needsWiki } from "../pkg-tests/support/needs.mjs";
import { startSites, submitForm } from "../pkg-tests/support/web.mjs";
import { startWiki } from "../pkg-tests/support/wiki.mjs";
import { median, report, round } from "./measure.mjs";

/** Each side times itself, in milliseconds. */
async function alternate(pages, count, measure) {
  const times = pages.map(() => []);
  for (let n = -10; n < count; n++) {
    for (const index of n % 2 ? pages.keys() : [...pages.keys()].reverse()) {
      const time = await measure(pages[index], n);
      if (n >= 0) times[index].push(time);
    }
  }
  return times.map(median);
}

async function load(page, url) {
  await page.goto(url);
  return page.evaluate(() => performance.getEntriesByType("navigation")[0].loadEventStart);
}

async function post([url, size, n]) {
  const [body, start] = [`${n} ${"é".repeat(size / 2)}`, performance.now()];
  await (await fetch(url, { method: "POST", body })).text();
  return performance.now() - start;
}

export default async function () {
  const cleanUps = [];
  const owner = { after: (cleanUp) => cleanUps.push(cleanUp) };
  const { shop } = await startSites(owner);
  const endpoints = [{ method: "POST", url: shop("/*"), lane: "allow" }];
  const policy = { tools: { fetch: { inspect: "http", endpoints, maxPerHour: 1e6 } } };
  /** An extension with these rules and no code. */
  function launchWith(rules) {
    const folder = mkdtempSync(join(tmpdir(), "confirmgate-bench-"));
    owner.after(() => rmSync(folder, { recursive: true }));
    cpSync(new URL("probes/only-rules.json", import.meta.url), join(folder, "manifest.json"));
    writeFileSync(join(folder, "rules.json"), JSON.stringify(rules));
    const args = [`--disable-extensions-except=${folder}`, `--load-extension=${folder}`];
    return chromium.launchPersistentContext("", { executablePath, args });
  }
  const rules = JSON.parse(readFileSync(join(extensionPath, "rules.json"), "utf8"));
  const contexts = [
    (await launchGuarded(chromium, { executablePath, policy })).context,
    await chromium.launchPersistentContext("", { executablePath }),
    await launchWith([rules[0]]),
    await launchWith([rules[0], rules.find(({ action }) => action.type === "modifyHeaders")]),
  ];
  const loading = await Promise.all(contexts.map((context) => context.newPage()));
  const pages = loading.slice(0, 2);
  const figures = ([ours, plain]) => `${round(ours)} ms, plain ${round(plain)} ms: `;

  const scripts = (n) =>
    Array.from({ length: 20 }, (_, index) => `<script src="/${n}/${index}?text="></script>`).join("");
  const sites = { "20 uncached scripts": (n) => shop("/", { text: scripts(n) }) };
  if (!needsWiki.skip) {
    const { url } = await startWiki(owner, "unused");
    sites.DokuWiki = () => `${url}/doku.php?id=start&do=index`;
  }
  for (const [name, urlOf] of Object.entries(sites)) {
    const times = await alternate(loading, 100, (page, n) => load(page, urlOf(n)));
    report(
      `page load: ${name}`,
      `${figures(times)}${(times[0] / times[1]).toFixed(3)}x; with no code, one rule ${(times[2] / times[1]).toFixed(3)}x and two ${(times[3] / times[1]).toFixed(3)}x`,
      "at most 1.05x",
      times[0] / times[1] <= 1.05,
    );
  }

  const reportAdded = (what, times, most) =>
    report(
      what,
      `${figures(times)}${round(times[0] - times[1])} ms more`,
      most && `at most ${most} ms`,
      times[0] - times[1] <= most,
    );
  for (const page of pages) await page.goto(shop("/"));
  reportAdded(
    "allowed fetch, 150 B",
    await alternate(pages, 200, (page, n) => page.evaluate(post, [shop("/do"), 150, n])),
    10,
  );
  reportAdded(
    "allowed fetch, 1 MB",
    await alternate(pages, 20, (page, n) => page.evaluate(post, [shop("/do"), 1e6, n])),
  );
  async function submit(page, n) {
    const start = performance.now();
    await page.evaluate(submitForm, [shop("/do", { status: 303, location: `/then/${n}` }), { fields: { n } }]);
    await page.waitForURL(shop(`/then/${n}`));
    return performance.now() - start;
  }
  reportAdded("allowed form, with a redirect", await alternate(pages, 100, submit), 10);
  for (const context of contexts) await context.close();
  for (const cleanUp of cleanUps) cleanUp();
}
