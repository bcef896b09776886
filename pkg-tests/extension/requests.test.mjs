import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { fetchPolicy, send, start, state, submitForm } from "../support/web.mjs";

describe("what the extension lets through", needsChromium, () => {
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

  test("a streamed body is read whole, held, and sent once", async (t) => {
    const { page, effects, next, approve } = await start(t);
    const status = page.evaluate(async () => {
      const body = new Blob(["to=", "ana"]).stream();
      return (await fetch("/stream", { method: "POST", body, duplex: "half" })).status;
    });
    await next("/stream");
    assert.deepEqual(effects(), []);
    await approve("/stream");
    assert.deepEqual([await status, effects().map(({ body }) => String(body))], [200, ["to=ana"]]);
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
});
