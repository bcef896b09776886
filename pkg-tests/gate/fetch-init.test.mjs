// What `gate.fetch` does with the members of `init`, and with redirects, compared with the runtime's own `fetch`.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Agent } from "undici";
import { newPage } from "../support/browser.mjs";
import { assertHas, rejection, setUp } from "../support/gate.mjs";
import { needsChromium } from "../support/needs.mjs";
import { recordingServer } from "../support/server.mjs";
import { startSite } from "../support/site.mjs";

const policy = { tools: { fetch: { inspect: "http", privateHosts: ["127.0.0.1"] } } };
const sri = (algorithm, text) => `${algorithm}-${createHash(algorithm).update(text).digest("base64")}`;

async function start(t) {
  return { server: await recordingServer(t), elsewhere: await recordingServer(t), ...(await setUp({ policy })) };
}

test("tells another origin no more of the referrer than its policy allows", async (t) => {
  const { gate, server, elsewhere } = await start(t);
  const whole = `${server.url}/inbox?session=hunter2`;
  const origin = `${server.url}/`;
  for (const [referrerPolicy, own, other] of [
    ["", whole, origin],
    ["no-referrer", undefined, undefined],
    ["origin", origin, origin],
    ["same-origin", whole, undefined],
    ["unsafe-url", whole, whole],
  ]) {
    const init = { referrer: `${whole}#part`, referrerPolicy };
    await gate.fetch(elsewhere.url, init);
    await gate.fetch(`${server.url}/302?to=${elsewhere.url}`, init);
    const sent = [server.received.at(-1), ...elsewhere.received.slice(-2)].map(({ headers }) => headers.referer);
    assert.deepEqual(sent, [own, other, other], referrerPolicy);
  }
  const { request } = (await rejection(gate.fetch(elsewhere.url, { method: "POST", referrer: whole }))).outcome;
  assert.equal(request.args.headers.referer, origin);
});

test("follows a Location in UTF-8, and the Referrer-Policy beside it", async (t) => {
  const { gate, elsewhere } = await start(t);
  const location = Buffer.from(`${elsewhere.url}/café?q=日本`).toString("latin1");
  const server = createServer((_, response) =>
    response.writeHead(302, { location, "referrer-policy": "no-referrer" }).end(),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const response = await gate.fetch(`http://127.0.0.1:${server.address().port}`, { referrer: elsewhere.url });
  assert.equal(response.clone().redirected, true);
  assert.equal(elsewhere.received[0].url, "/caf%C3%A9?q=%E6%97%A5%E6%9C%AC");
  assert.equal(elsewhere.received[0].headers.referer, undefined);
});

test("checks integrity against the last reply", async (t) => {
  const { gate, server } = await start(t);
  const get = (integrity) => gate.fetch(`${server.url}/302?to=/file`, { integrity });
  for (const right of [sri("sha256", "GET /file"), `${sri("sha256", "")} ${sri("sha512", "GET /file")}?a`, "md5-AA"])
    assert.equal(await (await get(right)).text(), "GET /file");
  for (const wrong of [sri("sha256", "GET /302"), `${sri("sha256", "GET /file")} ${sri("sha384", "")}`])
    await assert.rejects(get(wrong), /integrity mismatch/);
});

test("honours mode, cache, keepalive and dispatcher", async (t) => {
  const { gate, server, elsewhere } = await start(t);
  await assert.rejects(gate.fetch(`${server.url}/302?to=${elsewhere.url}`, { mode: "same-origin" }), TypeError);
  assert.deepEqual(elsewhere.received, []);
  for (const init of [{ cache: "no-store" }, { cache: "no-cache" }, { mode: "no-cors" }, { keepalive: true }]) {
    await fetch(server.url, init);
    await gate.fetch(new Request(`${server.url}/302?to=/`, init));
    const [native, , gated] = server.received.slice(-3);
    assert.deepEqual(gated.headers, native.headers);
  }
  const paths = [];
  const agent = new Agent();
  t.after(() => agent.destroy());
  const dispatcher = { dispatch: (options, handler) => paths.push(options.path) && agent.dispatch(options, handler) };
  await gate.fetch(`${server.url}/302?to=/a`, { dispatcher });
  await gate.fetch(new Request(`${server.url}/b`, { dispatcher }));
  assert.deepEqual(paths, ["/302?to=/a", "/a", "/b"]);
});

test("a retry goes on from the redirect that was held", async (t) => {
  for (const byToken of [true, false]) {
    const { gate, server, elsewhere, approve } = await start(t);
    const post = (token, body = "pay") =>
      gate.fetch(
        `${server.url}/307?to=${elsewhere.url}`,
        { method: "POST", body },
        byToken ? { token } : { scope: "a" },
      );
    const first = await approve((await rejection(post())).outcome.request);
    const second = await approve((await rejection(post(first))).outcome.request);
    assert.match((await rejection(post(undefined, "other"))).outcome.request.args.url, /307/);
    assert.equal((await post(second)).status, 200);
    assert.deepEqual([server.received.length, elsewhere.received.length], [1, 1]);
    assert.match((await rejection(post())).outcome.request.args.url, /307/);
  }
});

describe("in a browser", needsChromium, () => {
  /** `call(url, init, options)` gives the reply's status and text, or the error's code and message. */
  async function openPage(t, entry) {
    const site = await startSite(t, fileURLToPath(new URL("../support/fetch-tab.mjs", import.meta.url)));
    const elsewhere = await recordingServer(t);
    const page = await newPage(t);
    await page.goto(site.url);
    const fetch = { inspect: "http", privateHosts: ["localhost", "127.0.0.1"], ...entry?.(site) };
    await page.evaluate((fetch) => globalThis.start({ tools: { fetch } }), fetch);
    const call = (...input) => page.evaluate((input) => globalThis.call(...input), input);
    const arrivals = (path) => site.received.filter(({ url }) => url === path);
    return { site, elsewhere, page, call, arrivals };
  }

  test("honours credentials and the referrer policy, and binds them", async (t) => {
    const { page, call, arrivals } = await openPage(t);
    await page.context().addCookies([{ name: "id", value: "1", domain: "localhost", path: "/" }]);
    await call("/with");
    await call("/without", { credentials: "omit", referrerPolicy: "no-referrer" });
    assert.equal(arrivals("/with")[0].headers.cookie, "id=1");
    assertHas(arrivals("/without")[0].headers, { cookie: undefined, referer: undefined });
    const { token } = await call("/pay", { method: "POST", credentials: "omit" });
    assert.equal((await call("/pay", { method: "POST" }, { token })).code, "action_mismatch");
    assert.equal((await call("/pay", { method: "POST", credentials: "omit" }, { token })).status, 200);
    assert.equal(arrivals("/pay")[0].headers.cookie, undefined);
  });

  test("follows a read's redirect within the origin, and asks before any other", async (t) => {
    const { site, elsewhere, call, arrivals } = await openPage(t);
    assertHas(await call("/302?to=/next"), { status: 200, redirected: true, url: `${site.url}/next` });
    assert.equal(arrivals("/302?to=/next").length, 1);
    assert.equal((await call("/302?to=/next", { redirect: "manual" })).type, "opaqueredirect");
    assert.equal((await call("/302?to=/unsubscribe", { redirect: "error" })).name, "TypeError");
    assert.equal((await call(elsewhere.url, { mode: "no-cors" })).code, "invalid_option");
    for (const target of ["/unsubscribe", elsewhere.url])
      assert.equal((await call(`/302?to=${target}`)).code, "pending");
    assert.deepEqual([arrivals("/unsubscribe"), elsewhere.received], [[], []]);
    const { token } = await call("/303?to=/unsubscribe");
    assert.equal((await call("/303?to=/unsubscribe", {}, { token })).status, 200);
    assert.equal(arrivals("/unsubscribe").length, 1);
  });

  test("refuses a redirect that could carry a side effect, or reach what the policy denies", async (t) => {
    const { call, arrivals } = await openPage(t, ({ url }) => ({ endpoints: [{ url: `${url}/admin`, lane: "deny" }] }));
    const init = { method: "POST", body: "pay" };
    const { token } = await call("/307?to=/next", init);
    const { code, message } = await call("/307?to=/next", init, { token });
    assert.equal(code, "denied");
    assert.match(message, /was sent.*browser hides/);
    assert.equal((await call("/302?to=/admin")).code, "denied");
    assert.deepEqual([arrivals("/307?to=/next").length, arrivals("/next"), arrivals("/admin")], [1, [], []]);
  });
});
