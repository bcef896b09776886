import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { extensionPath, launchGuarded, proveEnforcement, stageExtension } from "confirmgate/playwright";
import { chromium } from "playwright-core";
import { addAuthenticator, assertPresentable, newPage } from "./support/browser.mjs";
import { newHome } from "./support/command.mjs";
import { newFolder } from "./support/gate.mjs";
import { ed25519 } from "./support/keys.mjs";
import { chromiumPath, needsChromium } from "./support/needs.mjs";
import { until } from "./support/until.mjs";
import { guardedBrowser, plainBrowser, startSites, submitForm } from "./support/web.mjs";

const fetchPolicy = (options, more) => ({ policy: { tools: { fetch: { inspect: "http", ...options } }, ...more } });
const send = (page, url, init = { method: "POST", body: "a=1" }) =>
  page.evaluate(
    ([url, init]) =>
      fetch(url, init).then(
        (response) => response.status,
        ({ name }) => name,
      ),
    [url, init],
  );
const state = (page, name) => page.waitForSelector(`body[data-confirmgate=${name}]`);

async function start(t, options) {
  const sites = await startSites(t);
  const browser = await guardedBrowser(t, options?.(sites));
  const audit = async () => (await browser.ask("audit", { text: "" })).entries.reverse();
  return { ...sites, ...browser, audit, page: await browser.open(sites.shop("/")) };
}

test("the command prints the extension's folder", () => {
  const { stdout } = newHome().run(["extension", "path"]);
  assert.equal(stdout, `${extensionPath}\n`);
  assert.equal(JSON.parse(readFileSync(join(extensionPath, "manifest.json"))).manifest_version, 3);
});

describe("the extension", needsChromium, () => {
  test("20 repeats fold into one entry, and 20 approvals at once send one", async (t) => {
    const { page, shop, effects, next, ask, panel, pending } = await start(t);
    const results = Promise.all(Array.from({ length: 20 }, () => send(page, shop("/pay"))));
    await panel.getByText("×20").waitFor();
    assert.deepEqual([(await pending()).length, await panel.evaluate(() => chrome.action.getBadgeText({}))], [1, "1"]);
    const request = await next();
    await Promise.allSettled(Array.from({ length: 20 }, () => ask("approve", request)));
    assert.deepEqual([(await results).sort(), effects().length], [[200, ...Array(19).fill("TypeError")], 1]);
    assert.equal(await panel.evaluate(() => chrome.action.getBadgeText({})), "");
  });

  test("a rejection is a network error to a script, and a clear page to a form", async (t) => {
    const { page, shop, effects, reject } = await start(t);
    const result = send(page, shop("/pay"));
    await reject();
    assert.equal(await result, "TypeError");
    await page.evaluate(submitForm, [shop("/form")]);
    await state(page, "waiting");
    await assertPresentable(page, "extension-waiting");
    await reject("/form", "<b>wrong</b> account");
    await state(page, "rejected");
    assert.match(await page.innerText("main"), /^Not sent: rejected\s+.*rejected this action: <b>wrong<\/b> account/);
    assert.deepEqual(effects(), []);
  });

  test("a person approves a login in the panel, where passwords and cards are masked, and none is kept", async (t) => {
    const { page, shop, effects, panel, next, ask } = await start(t);
    const text = `<form method=post action=/login><input name=u value=ana><input name=p type=password><input name=n autocomplete=cc-number><button>Go</button></form>`;
    async function logIn(password) {
      await page.goto(shop("/", { text }));
      await page.fill("[name=p]", password);
      await page.fill("[name=n]", "4242 4242 4242 4242");
      await page.click("button");
      return next();
    }
    await page.evaluate(() =>
      new Promise((onerror) => Object.assign(new WebSocket(origin.replace("http", "ws")), { onerror })).then(() => {}),
    );
    await logIn("hunter 2é");
    await panel.setViewportSize({ width: 380, height: 760 });
    await panel.bringToFront();
    await panel.getByText("Blocked: 2").click();
    await assertPresentable(panel, "extension-list");
    await panel.getByRole("link", { name: /login/ }).click();
    const shown = await panel.locator("confirmgate-review article").innerText();
    assert.match(shown, /ana/);
    assert.doesNotMatch(shown, /hunter|4242/);
    await assertPresentable(panel, "extension-review");
    await panel.getByRole("button", { name: /^Approve/ }).click();
    await page.getByText("POST /login").waitFor();
    assert.equal(String(effects()[0].body), "u=ana&p=hunter+2%C3%A9&n=4242+4242+4242+4242");

    const stored = () =>
      panel.evaluate(async () => {
        const result = (request) =>
          new Promise((resolve) => {
            request.onsuccess = () => resolve(request.result);
          });
        const args = await result(
          (await result(indexedDB.open("confirmgate"))).transaction("args").objectStore("args").count(),
        );
        return [
          args,
          /hunter|4242/.test(JSON.stringify([await chrome.storage.session.get(), await chrome.storage.local.get()])),
        ];
      });
    assert.deepEqual(await stored(), [0, false]);
    // What is remembered of the first login is compared with the second.
    const second = await ask("reveal", await logIn("another one"));
    assert.deepEqual(
      second.fields.filter(({ change }) => change).map(({ path, before }) => [path, before]),
      [["body.p", "••••••••"]],
    );
    assert.deepEqual(await stored(), [1, false]);
    await page.goto(shop("/"));
    await until(async () => (await stored())[0] === 0);
    assert.equal(effects().length, 1);
  });

  test("reads and queries pass, and the policy can name hosts for sockets", async (t) => {
    const { page, shop, other, sibling, effects, pending, next, blocked } = await start(t, ({ shop }) =>
      fetchPolicy({
        endpoints: [{ method: "POST", url: shop("/search"), lane: "read" }],
        graphql: [shop("/graphql")],
        webSockets: ["shop.localhost"],
      }),
    );
    const graphql = (query) =>
      send(page, shop("/graphql"), {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ query }),
      });
    assert.deepEqual(
      [
        await send(page, shop("/search")),
        await graphql("{ a }"),
        await send(page, other("/delete"), { mode: "no-cors" }),
      ],
      [200, 200, 0],
    );
    assert.deepEqual(await pending(), []);
    graphql("mutation { a }").catch(() => {});
    await next("/graphql");
    await page.evaluate(
      (urls) => void urls.map((url) => new WebSocket(url.replace("http", "ws"))),
      [other("/no"), sibling("/sub"), shop("/yes")],
    );
    await Promise.all([blocked("/no"), blocked("/sub"), until(() => effects("/yes").length)]);
    assert.deepEqual(
      effects().map(({ path }) => path),
      ["/search", "/graphql", "/yes"],
    );
  });

  test("a GET waits or is blocked where the policy names its endpoint, in any spelling", async (t) => {
    const { page, shop, received, approve, blocked } = await start(t, ({ shop }) =>
      fetchPolicy({
        endpoints: [
          { url: shop("/admin/*"), lane: "deny" },
          { url: shop("/leave"), lane: "confirm" },
          { url: shop("/?do=wipe"), lane: "deny" },
          { url: shop(`/${"long/".repeat(60)}`), lane: "deny" },
        ],
      }),
    );
    const denied = [
      "/admin",
      "/admin/x",
      "/ADMIN/x",
      "//admin/x",
      "/%61dmin/x",
      "/admin;a/x",
      "/x/..%2Fadmin/x",
      "/?do=wipe",
      "/?a=1&d%6f=wipe",
      `/${"long/".repeat(60)}`,
    ];
    const start0 = received.length;
    for (const path of denied) {
      assert.equal(await send(page, shop(path), {}), "TypeError", path);
      await page.evaluate(
        (src) => new Promise((onerror) => Object.assign(new Image(), { onerror, src })).then(() => {}),
        shop(path),
      );
    }
    await page.goto(shop("/admin/x"));
    await state(page, "blocked");
    assert.equal(received.length, start0);
    await page.goto(shop("/leave"));
    await state(page, "waiting");
    await approve("/leave");
    await page.getByText("GET /leave").waitFor();
    const result = send(page, shop("/leave"), {});
    await approve("/leave");
    assert.deepEqual(
      [await result, await send(page, shop("/leaves"), {}), await send(page, shop("/x/admin/y?do=see"), {})],
      [200, 200, 200],
    );
    assert.deepEqual(
      received.slice(start0).map(({ path }) => path),
      ["/leave", "/leave", "/leaves", "/x/admin/y"],
    );
    assert.match((await blocked("/ADMIN/x")).reason, /policy/);
  });

  test("a GET cannot carry a method override out", async (t) => {
    const { page, shop, received, approve } = await start(t);
    const inWorker = (url, headers) =>
      page.evaluate(
        (script) =>
          new Promise((onmessage) => Object.assign(new Worker("/worker.js"), { onmessage }).postMessage(script)).then(
            ({ data }) => data,
          ),
        `fetch(${JSON.stringify(url)}, ${JSON.stringify({ headers })}).then((r) => r.status, (e) => e.name).then(postMessage)`,
      );
    for (const query of [
      "_method=DELETE",
      "a=1&_METHOD=put",
      "%5Fmethod=DELETE",
      "_m%65thod=DELETE",
      "method=delete",
      "method=%44ELETE",
      "x-http-method-override=PUT",
      ".method=PUT",
      "a;_method=PUT",
      "_method[]=PUT",
    ])
      assert.equal(await inWorker(shop(`/item?${query}`)), "TypeError", query);
    for (const query of ["method=search", "payment_method=card", "a%5B0%5D=1", "next=%2Fa%3Fb%3D1"])
      assert.equal(await inWorker(shop(`/item?${query}`)), 200, query);
    const headers = { "X-HTTP-Method-Override": "DELETE", x_http_method: "DELETE" };
    await inWorker(shop("/stripped"), headers);
    assert.deepEqual(
      Object.keys(received.at(-1).headers).filter((name) => name.includes("method")),
      [],
    );
    const result = send(page, shop("/held"), { headers });
    await approve("/held");
    assert.deepEqual([await result, received.at(-1).headers["x-http-method-override"]], [200, "DELETE"]);
  });

  test("background beacons are dropped and counted, unless the policy names them", async (t) => {
    const { open, shop, other, effects, ask, pending } = await start(t, ({ other }) =>
      fetchPolicy({ endpoints: [{ method: "POST", url: other("/wanted"), lane: "read" }] }),
    );
    const page = await open(
      shop("/", {
        text: `<script>for (const n of [1, 2, 3]) navigator.sendBeacon("/stats?" + n); navigator.sendBeacon("${other("/wanted")}")</script>`,
      }),
    );
    await page.evaluate((url) => navigator.sendBeacon(url), other("/clicks"));
    const counts = async () =>
      (await ask("overview")).blocked
        .filter(({ isBeacon, destination }) => isBeacon && !destination.includes("canary"))
        .map(({ count }) => count)
        .sort()
        .join();
    await until(async () => (await counts()) === "1,3" && effects().length);
    assert.deepEqual([await pending(), effects().map(({ path }) => path)], [[], ["/wanted"]]);
  });

  test("a page gains nothing by racing, watching, forging or framing", async (t) => {
    const { page, context, base, shop, effects, approve, next } = await start(t);
    await page.evaluate(async () => {
      const source = `onfetch = (event) => new BroadcastChannel("seen").postMessage(event.request.url); onactivate = () => clients.claim()`;
      await navigator.serviceWorker.register(
        `/spy?${new URLSearchParams({ text: source, "content-type": "text/javascript" })}`,
        { scope: "/" },
      );
      await new Promise((resolve) => navigator.serviceWorker.addEventListener("controllerchange", resolve));
      globalThis.seen = [];
      globalThis.channel = Object.assign(new BroadcastChannel("seen"), { onmessage: ({ data }) => seen.push(data) });
      new PerformanceObserver((list) => seen.push(...list.getEntries().map(({ name }) => name))).observe({
        type: "resource",
      });
      new Worker("/worker.js").postMessage(
        `(async () => { for (;;) await fetch("/pay?status=307", { method: "POST", body: "unapproved" }).catch(() => {}) })()`,
      );
    });
    const result = send(page, shop("/pay", { status: 307, location: "" }), { method: "POST", body: "approved" });
    await approve("/pay");
    await until(() => effects().length);
    await next("/pay");
    assert.deepEqual(await page.evaluate(() => seen.filter((url) => url.includes("#"))), []);
    assert.equal(await page.evaluate(() => typeof globalThis.chrome?.runtime), "undefined");

    const other = await context.newPage();
    await other.goto(
      shop("/", { text: ["panel", "options"].map((name) => `<iframe src="${base}${name}.html"></iframe>`).join("") }),
    );
    assert.deepEqual(
      other.frames().filter((frame) => frame.url().startsWith(base)),
      [],
    );
    await other.evaluate(submitForm, [`${base}form.html?x=${shop("/forged")}`]);
    await state(other, "blocked");
    assert.equal(await other.evaluate(() => chrome.runtime.sendMessage({ name: "queue", input: {} })), undefined);
    assert.deepEqual(
      effects().map(({ body }) => String(body)),
      ["approved"],
    );
    result.catch(() => {});
  });

  test("with the worker stopped nothing passes, and what was held is still sent once", async (t) => {
    const { page, open, shop, effects, approve, next, stopWorker } = await start(t);
    const form = await open(shop("/"));
    await form.evaluate(submitForm, [shop("/form"), { enctype: "multipart/form-data", file: [0, 255] }]);
    const result = send(page, shop("/pay"));
    const before = [(await next("/pay")).id, (await next("/form")).id];
    await state(form, "waiting");
    await stopWorker();
    assert.equal(
      await page.evaluate(() => {
        try {
          const request = new XMLHttpRequest();
          request.open("POST", "/sync", false);
          request.send();
        } catch ({ name }) {
          return name;
        }
      }),
      "NetworkError",
    );
    assert.deepEqual([(await next("/pay")).id, (await next("/form")).id], before);
    await approve("/pay");
    await approve("/form");
    await form.getByText("POST /form").waitFor();
    assert.deepEqual(
      [
        await result,
        effects()
          .map(({ path }) => path)
          .sort(),
      ],
      [200, ["/form", "/pay"]],
    );
    assert.ok(effects("/form")[0].body.includes(Buffer.from([10, 0, 255, 13])));
    await stopWorker();
    await form.evaluate(submitForm, [shop("/cold")]);
    await approve("/cold");
    await form.getByText("POST /cold").waitFor();
  });

  test("a page that opens as the browser starts cannot post", async (t) => {
    const { shop, received, effects } = await startSites(t);
    const profile = newFolder();
    const staged = await stageExtension({ profile });
    const text = `<script>for (let n = 0; n < 20; n++) try { const r = new XMLHttpRequest(); r.open("POST", "/early", false); r.send() } catch {}; fetch("/over")</script>`;
    const quiet = [
      "--headless",
      "--disable-gpu",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ];
    const loads = () => received.filter(({ path }) => path === "/over").length;
    // A navigation that races the loading of the extension may never start, which shows nothing either way.
    for (let starts = 0; loads() < 2 && starts < 4; starts++) {
      const browser = spawn(
        chromiumPath,
        [
          ...quiet,
          ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
          `--user-data-dir=${profile}`,
          ...staged.args,
          shop("/", { text }),
        ],
        { stdio: "ignore" },
      );
      const exited = once(browser, "exit");
      const before = loads();
      for (let looks = 0; loads() === before && looks < 60; looks++) await sleep(100);
      browser.kill();
      const force = setTimeout(() => browser.kill("SIGKILL"), 3000);
      await exited.finally(() => clearTimeout(force));
    }
    t.diagnostic(`the page loaded ${loads()} times`);
    assert.equal(effects().length, 0);
  });

  test("a dropped connection leaves the outcome unknown, and an abort withdraws the request", async (t) => {
    const { page, shop, approve, audit, next, pending, effects } = await start(t);
    const result = send(page, shop("/pay", { drop: 1 }));
    await approve();
    assert.equal(await result, "TypeError");
    await page.evaluate(
      () =>
        void fetch("/late", {
          method: "POST",
          signal: Object.assign(globalThis, { stopper: new AbortController() }).stopper.signal,
        }).catch(() => {}),
    );
    await next("/late");
    await page.evaluate(() => stopper.abort());
    await until(async () => (await pending()).length === 0);
    assert.deepEqual(
      (await audit()).map(({ event }) => event),
      ["requested", "approved", "started", "requested", "expired"],
    );
    assert.equal(effects("/late").length, 0);
  });

  test("the user sets the policy, exempts a site or a tab, and exports the audit", async (t) => {
    const { page, open, base, panel, shop, other, effects, next } = await start(t);
    const options = await open(`${base}options.html`);
    const save = async (label, text, answer) => {
      await options.getByLabel(label).fill(text);
      await options.getByRole("button", { name: "Save" }).click();
      await options.getByRole("status").getByText(answer).waitFor();
    };
    await options.getByLabel("Policy").and(options.locator(":enabled")).waitFor();
    await until(() => options.getByLabel("Policy").inputValue());
    await save(
      "Policy",
      "tools:\n  fetch:\n    inspect: http\n    endpoint: []",
      /^policy:4:5: .*unknown field `endpoint`/,
    );
    await assertPresentable(options, "extension-options");
    const waiting = send(page, shop("/waits"));
    await next("/waits");
    await save(
      "Policy",
      `tools: { fetch: { inspect: http, endpoints: [{ method: POST, url: "${shop("/waits")}", lane: read }] } }`,
      "Saved.",
    );
    assert.equal(await waiting, 200);
    await save("Sites that", "other.localhost/path", /is not a site/);
    await save("Sites that", "Other.localhost", "Saved.");
    const free = await open(other("/"));
    assert.equal(await send(free, other("/free")), 200);
    await free.evaluate(submitForm, [other("/free-form")]);
    await free.getByText("POST /free-form").waitFor();
    send(page, other("/guarded")).catch(() => {});
    await next("/guarded");

    await page.bringToFront();
    await panel.evaluate(() => document.querySelector("input").click());
    await until(() =>
      panel.evaluate(async () => (await chrome.runtime.sendMessage({ name: "overview" })).value.exemptTabs.length),
    );
    assert.equal(await send(page, shop("/tab")), 200);
    assert.deepEqual(
      effects().map(({ path }) => path),
      ["/waits", "/free", "/free-form", "/tab"],
    );

    await options.bringToFront();
    const [download] = await Promise.all([
      options.waitForEvent("download"),
      options.getByRole("button", { name: "Export" }).click(),
    ]);
    assert.equal(JSON.parse(readFileSync(await download.path(), "utf8").split("\n")[0]).destination, shop("/waits"));
    await options.getByRole("button", { name: "Verify" }).click();
    await options.getByText(/entries verify/).waitFor();
  });

  test("with named approvers the browser cannot approve, and a key outside it can", async (t) => {
    const { key, sign } = ed25519();
    const { page, shop, effects, next, ask, approvals } = await start(t, () => ({
      policy: { approvers: { lee: key } },
    }));
    const result = send(page, shop("/pay"));
    await assert.rejects(ask("approve", await next()), { code: "signature_required" });
    await assert.rejects(ask("save", { policy: {}, exemptSites: ["shop.localhost"] }), /fixed the settings/);
    await assert.rejects(ask("exemptTab", { tabId: 1, isExempt: true }), /fixed the settings/);
    const [{ id, digest }] = (await approvals.queue()).requests;
    await assert.rejects(approvals.approve(id, { by: "lee", digest, sign: ed25519().sign }), { code: "bad_signature" });
    assert.deepEqual(effects(), []);
    await approvals.approve(id, { by: "lee", digest, sign });
    assert.equal(await result, 200);
  });

  test("a passkey in the inbox approves a form in the agent's browser", async (t) => {
    const [{ shop }, inbox, lines] = [await startSites(t), await newPage(t), []];
    await addAuthenticator(inbox);
    const printed = (pattern) => until(() => lines.map((line) => pattern.exec(line)?.[1]).findLast(Boolean));
    const serving = (lee, port) => ({
      policy: { approvers: { lee } },
      inbox: { port, as: ["lee"], log: (line) => lines.push(line) },
    });
    const enrolling = await stageExtension(serving(ed25519().key, 0));
    const { port } = new URL(await printed(/is at (\S+)/));
    enrolling.close();
    const first = await guardedBrowser(t, serving(ed25519().key, Number(port)));
    await inbox.goto(await printed(/as lee: (\S+)/));
    await inbox.getByRole("link", { name: "Passkeys" }).click();
    await inbox.getByRole("button").click();
    const key = await printed(/NAME (passkey:\S+)/);
    await first.context.close();

    const { open } = await guardedBrowser(t, serving(key, Number(port)));
    const page = await open(shop("/"));
    await page.evaluate(submitForm, [shop("/order")]);
    await inbox.goto(await printed(/as lee: (\S+)/));
    await inbox.getByRole("link", { name: /order/ }).click();
    await inbox.getByRole("button", { name: /^Sign and approve/ }).click();
    await page.getByText("POST /order").waitFor();
  });

  test("the launcher hands over no browser that can post, and no inbox that the browser could go around", async (t) => {
    const { context } = await plainBrowser(t);
    await assert.rejects(proveEnforcement(await context.newPage()), { code: "not_enforced" });
    const without = {
      launchPersistentContext: (profile, options) =>
        chromium.launchPersistentContext(profile, { ...options, args: [] }),
    };
    await assert.rejects(launchGuarded(without, { executablePath: chromiumPath }), /a page could post/);
    await assert.rejects(stageExtension({ inbox: {} }), /must name approvers/);
    await assert.rejects(stageExtension(fetchPolicy({ webSockets: ["ws://a"] })), /webSockets/);
  });
});
