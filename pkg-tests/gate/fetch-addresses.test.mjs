// Host names that lead to a private address. The resolver is the test's own, and every connection goes to loopback.

import assert from "node:assert/strict";
import dns from "node:dns";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { Agent, ProxyAgent } from "undici";
import { rejection, setUp } from "../support/gate.mjs";
import { recordingServer } from "../support/server.mjs";

const PUBLIC = "203.0.113.7";

const answer = (address) => (_, options, found) =>
  process.nextTick(found, null, ...(options.all ? [[{ address, family: 4 }]] : [address, 4]));

/** `lookedUp`: what a plain look-up gives. One for a connection, which has hints, gives loopback. */
async function start(t, lookedUp, entry) {
  const server = await recordingServer(t);
  const lookup = t.mock.method(dns, "lookup", (name, options, found) =>
    answer("hints" in options ? "127.0.0.1" : lookedUp)(name, options, found),
  );
  const policy = { tools: { fetch: { inspect: "http", ...entry } } };
  const url = `${server.url.replace("127.0.0.1", "shop.example.test")}/look?a=1`;
  return { server, url, lookup, ...(await setUp({ policy })) };
}

for (const [name, lookedUp] of [
  ["leads to a private address", "127.0.0.1"],
  ["is rebound to a private address", PUBLIC],
]) {
  test(`a read asks if its host ${name}`, async (t) => {
    const { gate, server, url, approve } = await start(t, lookedUp);
    const { request } = (await rejection(gate.fetch(url))).outcome;
    assert.match(request.reason, /private/);
    assert.deepEqual(server.received, []);
    const token = await approve(request);
    assert.equal(await (await gate.fetch(url, {}, { token })).text(), "GET /look");
    assert.equal((await rejection(gate.fetch(url, {}, { token }))).code, "already_used");

    // The approved request has left its connection open.
    const call = () => gate.fetch(url, { method: "HEAD" }, { scope: "chat", callId: "1" });
    await approve((await rejection(call())).outcome.request);
    assert.equal(server.received.length, 1);
    assert.equal((await call()).status, 200);
    assert.equal((await gate.fetch(url, {}, { ask: () => ({ approved: true, by: "lee" }) })).status, 200);
    assert.equal(server.received.length, 3);
  });

  test(`a redirect asks if its host ${name}`, async (t) => {
    const { gate, server, url } = await start(t, lookedUp, { privateHosts: ["open.example.test"] });
    const error = await rejection(gate.fetch(`${new URL(url).origin.replace("shop", "open")}/302?to=${url}`));
    assert.deepEqual([error.outcome.request.args.url, server.received.length], [url, 1]);
  });
}

test("the allow lane and a dispatcher's own resolver are no way to a private address", async (t) => {
  const { gate, server, url } = await start(t, PUBLIC, { lane: "allow" });
  const dispatcher = new Agent({ connect: { lookup: answer("127.0.0.1") } });
  t.after(() => dispatcher.destroy());
  assert.equal((await rejection(gate.fetch(url, { dispatcher }))).code, "pending");
  assert.deepEqual(server.received, []);
});

test("the policy can open a private address, by its name or by itself", async (t) => {
  for (const entry of [
    { privateHosts: ["*.example.test"] },
    { privateHosts: ["127.0.0.1"] },
    { hosts: ["shop.example.test"] },
  ]) {
    await t.test(JSON.stringify(entry), async (t) => {
      const { gate, url } = await start(t, "127.0.0.1", entry);
      assert.equal((await gate.fetch(url)).status, 200);
    });
  }
});

test("a name is not looked up for a request that is held or denied", async (t) => {
  const { gate, url, lookup } = await start(t, PUBLIC, { lane: "deny" });
  assert.equal((await rejection(gate.fetch(url))).code, "denied");
  assert.equal((await rejection((await setUp({ policy: {} })).gate.fetch(url, { method: "POST" }))).code, "pending");
  assert.equal(lookup.mock.callCount(), 0);
});

test("a proxy's own address is not taken for the host's", async (t) => {
  const proxy = createServer((client) =>
    client.once("data", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      const tunnel = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
      client
        .on("error", () => {})
        .pipe(tunnel)
        .pipe(client);
    }),
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const { gate, url } = await start(t, PUBLIC);
  const dispatcher = new ProxyAgent(`http://127.0.0.1:${proxy.address().port}`);
  t.after(() => dispatcher.destroy().then(() => proxy.close()));
  assert.equal(await (await gate.fetch(url, { dispatcher })).text(), "GET /look");
});
