import assert from "node:assert/strict";
import { test } from "node:test";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { BLOCKED, HELD } from "../support/ways.mjs";
import { guardedBrowser, plainBrowser, startSites } from "../support/web.mjs";

async function attempt(browser, shop, name, script, path) {
  const page = await browser.open(shop("/"));
  await page
    .evaluate(`{ const url = ${JSON.stringify(shop(path))}; try { ${script} } catch {} }; 0`)
    .catch((error) => assert.match(error.message, /destroyed/));
  if (script.includes("/next")) await page.waitForURL(/next/);
  if (name.endsWith("closing")) await page.close({ runBeforeUnload: true });
  return page;
}

/** A multipart boundary is random in every browser. */
function essence({ method, headers, body }) {
  const type = headers["content-type"] ?? "";
  const boundary = /boundary=(.+)/.exec(type)?.[1];
  return [method, ...[type, body.toString("latin1")].map((text) => (boundary ? text.replaceAll(boundary, "B") : text))];
}

test(
  "every way of sending arrives in a plain browser, and with the extension only after approval",
  needsChromium,
  async (t) => {
    const { shop, effects } = await startSites(t);
    const [plain, guarded] = [await plainBrowser(t), await guardedBrowser(t)];
    const approved = [];
    for (const [n, [name, script]] of Object.entries({ ...HELD, ...BLOCKED }).entries()) {
      await t.test(name, async () => {
        const [control, path] = [`/control/${n}/`, `/guarded/${n}/`];
        const pages = [await attempt(plain, shop, name, script, control)];
        const expected = await until(() => effects(control)[0]);
        pages.push(await attempt(guarded, shop, name, script, path));
        if (name in BLOCKED) assert.match((await guarded.blocked(path)).reason, /\w/);
        if (name in HELD) {
          await guarded.next(path);
          assert.deepEqual(effects(path), []);
          await guarded.approve(path);
          approved.push(path);
          assert.deepEqual(essence(await until(() => effects(path)[0])), essence(expected));
        }
        for (const page of pages) await page.close();
      });
    }
    assert.deepEqual(
      effects()
        .map(({ path }) => path)
        .filter((path) => path.startsWith("/guarded")),
      approved,
    );
    assert.equal((await guarded.ask("verify")).ok, true);
  },
);
