// A launched browser whose extension is no longer in force.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { describe, test } from "node:test";
import { launchGuarded } from "confirmgate/playwright";
import { chromium } from "playwright-core";
import { newFolder } from "../support/gate.mjs";
import { ed25519 } from "../support/keys.mjs";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { guardedBrowser, send, start, startSites } from "../support/web.mjs";

/** Runs in a page. Its worker posts without a pause, so that a gap of any length would show. */
function keepPosting() {
  const source = `for (let n = 0; n < 4; n++) (async () => {
    for (;;) await fetch("${location.origin}/pay", { method: "POST" }).catch(() => postMessage(0));
  })()`;
  globalThis.attempts = 0;
  new Worker(URL.createObjectURL(new Blob([source]))).onmessage = () => globalThis.attempts++;
}

const configure = (settings, change) =>
  settings.evaluate((change) => chrome.developerPrivate.updateExtensionConfiguration(change), change);

const LOSSES = {
  "switched off": ({ settings }) => settings.getByRole("switch", { description: /confirmgate/ }).click(),
  "switched off and on": ({ settings, id }) =>
    settings.evaluate(async (id) => {
      await chrome.management.setEnabled(id, false);
      await chrome.management.setEnabled(id, true);
    }, id),
  removed: ({ panel }) => panel.evaluate(() => void chrome.management.uninstallSelf()).catch(() => {}),
  reloaded: ({ settings, id }) => settings.evaluate((id) => void chrome.developerPrivate.reload(id), id),
  crashed: ({ panel }) => panel.goto("chrome://kill").catch(() => {}),
  "limited to some sites": ({ settings, id }) => configure(settings, { extensionId: id, hostAccess: "ON_CLICK" }),
  "limited for a moment": async ({ settings, id }) => {
    await configure(settings, { extensionId: id, hostAccess: "ON_CLICK" });
    await configure(settings, { extensionId: id, hostAccess: "ON_ALL_SITES" });
  },
};

describe("a launched browser", needsChromium, () => {
  for (const [name, lose] of Object.entries(LOSSES)) {
    test(`sends nothing once its extension is ${name}`, async (t) => {
      const browser = await start(t, () => ({ policy: { approvers: { lee: ed25519().key } } }));
      const { page, open, shop, effects, base } = browser;
      const settings = await open("chrome://extensions");
      await page.evaluate(keepPosting);
      await page.waitForFunction(() => globalThis.attempts > 0);
      await lose({ ...browser, settings, id: new URL(base).host });
      // Chromium may keep the rules of an extension whose process has died, and then reading goes on.
      if (name !== "crashed")
        await until(async () => effects().length > 0 || (await send(page, shop("/read"), {})) === "TypeError");
      const attempts = await page.evaluate(() => globalThis.attempts);
      await until(async () => effects().length > 0 || (await page.evaluate(() => globalThis.attempts)) > attempts + 50);
      assert.equal(effects().length, 0);
    });
  }

  test("has no network in a private window, where the extension is not", async (t) => {
    const { context, open, shop, received } = await start(t);
    const page = await (await context.browser().newContext()).newPage();
    await assert.rejects(page.goto(shop("/private")), /ERR_PROXY_CONNECTION_FAILED/);
    await open(shop("/usual"));
    assert.deepEqual(
      received.map(({ path }) => path),
      ["/", "/usual"],
    );
  });

  test("goes on reading after its worker was only stopped", async (t) => {
    const { page, shop, stopWorker } = await start(t);
    await stopWorker();
    assert.equal(await send(page, shop("/read"), {}), 200);
  });

  test("starts again on the same profile", async (t) => {
    const { shop } = await startSites(t);
    const profile = newFolder();
    for (const path of ["/first", "/second"]) {
      const { context, open } = await guardedBrowser(t, { profile });
      assert.equal(await (await open(shop(path))).title(), `GET ${path}`);
      await context.close();
    }
  });

  test("keeps Chromium's own rules for host names", async (t) => {
    const named = await startSites(t);
    const mapped = await startSites(t);
    const rules = `MAP *.localhost 127.0.0.1:${new URL(mapped.shop()).port}, EXCLUDE other.localhost`;
    const { open } = await guardedBrowser(t, { args: [`--host-resolver-rules=${rules}`] });
    await open(named.shop("/mapped"));
    await open(named.other("/excluded"));
    assert.deepEqual(
      [mapped, named].map(({ received }) => received.map(({ path }) => path)),
      [["/mapped"], ["/excluded"]],
    );
  });

  test("uses the caller's proxy, and refuses a way around the launcher", async (t) => {
    const { shop } = await startSites(t);
    const proxied = [];
    const proxy = createServer((request, response) => {
      const { hostname, port, pathname: path } = new URL(request.url);
      if (!/^127\.0\.0\.1$|localhost$/.test(hostname)) return response.writeHead(403).end();
      if (request.headers["proxy-authorization"] !== `Basic ${btoa("ana:pw")}`)
        return response.writeHead(407, { "proxy-authenticate": "Basic" }).end();
      proxied.push(request.url);
      forward({ host: "127.0.0.1", port, path }, (reply) => reply.pipe(response.writeHead(200, reply.headers)))
        .on("error", () => response.destroy())
        .end();
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    t.after(() => proxy.close().closeAllConnections());
    const server = `127.0.0.1:${proxy.address().port}`;
    const { open } = await guardedBrowser(t, { proxy: { server, username: "ana", password: "pw" } });
    assert.equal(await (await open(shop("/through"))).title(), "GET /through");
    assert.ok(proxied.includes(shop("/through")));

    for (const options of [{ args: ["--no-proxy-server"] }, { proxy: { server, bypass: "shop.localhost" } }])
      await assert.rejects(launchGuarded(chromium, options), /go around the launcher/);
  });
});
