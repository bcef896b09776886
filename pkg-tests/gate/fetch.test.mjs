import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { all, assertHas, rejection, secret, setUp } from "../support/gate.mjs";
import { recordingServer } from "../support/server.mjs";

const yes = () => ({ approved: true, by: "lee" });
const held = async (call) => (await rejection(call)).outcome.request;

async function start(t, entry) {
  const [server, elsewhere] = [await recordingServer(t), await recordingServer(t)];
  const fetch = { inspect: "http", privateHosts: [server.host, elsewhere.host], ...entry?.(server) };
  return { server, elsewhere, ...(await setUp({ policy: { tools: { fetch } } })) };
}

function upload(bytes) {
  const form = new FormData();
  form.set("title", "Grüße\n");
  form.set("file", new Blob([bytes], { type: "image/png" }), "a.png");
  return form;
}

test("works with no entry in the policy, and no entry makes a POST a read", async (t) => {
  const server = await recordingServer(t);
  for (const tools of [{}, { fetch: "read" }, { "*": "allow" }]) {
    const { gate } = await setUp({ policy: { tools } });
    assert.match((await held(gate.fetch(server.url))).reason, /loopback/);
    assert.equal((await rejection(gate.fetch(server.url, { method: "POST" }))).code, "pending");
  }
  assert.equal(
    (await rejection((await setUp({ policy: { tools: { fetch: "deny" } } })).gate.fetch(server.url))).code,
    "denied",
  );
  assert.deepEqual(server.received, []);
  const { gate } = await setUp({ policy: {}, ask: yes });
  assert.equal(await (await gate.fetch(`${server.url}/a`, { method: "PUT" })).text(), "PUT /a");
});

const binary = Buffer.concat([Buffer.from([0, 0xff]), randomBytes(100_000)]);
for (const [name, body, bytes, shown] of [
  ["text", () => "\ufeffGrüße\r\n", Buffer.from("\ufeffGrüße\r\n"), "\ufeffGrüße\r\n"],
  ["broken text", () => "a\ud800\0", Buffer.from("a\ufffd\0"), "a\ufffd\0"],
  ["JSON", () => '{ "b": 1.0, "a": 2 }', Buffer.from('{ "b": 1.0, "a": 2 }'), '{ "b": 1.0, "a": 2 }'],
  ["a form", () => new URLSearchParams({ a: "b c" }), Buffer.from("a=b+c"), "a=b+c"],
  ["bytes", () => binary, binary, { base64: binary.toString("base64") }],
  ["a stream", () => new Blob([binary]).stream(), binary, { base64: binary.toString("base64") }],
]) {
  test(`sends ${name} once, byte for byte`, async (t) => {
    const { gate, server, approve } = await start(t);
    const post = (options) =>
      gate.fetch(
        `${server.url}/in?x=1#part`,
        { method: "POST", body: body(), duplex: "half", headers: { "X-Tag": "é" } },
        options,
      );
    const request = await held(post());
    assertHas(request.args, { method: "POST", url: `${server.url}/in?x=1`, body: shown });
    const token = await approve(request);
    assert.equal((await post({ token })).status, 200);
    assert.equal((await rejection(post({ token }))).code, "already_used");
    assert.equal(server.received.length, 1);
    assertHas(server.received[0], { method: "POST", url: "/in?x=1", body: bytes });
    assertHas(server.received[0].headers, request.args.headers);
  });
}

test("a text is sent as it was at the call", async (t) => {
  const { gate, server } = await start(t);
  const init = { method: "POST", body: "to=ana" };
  const sent = gate.fetch(server.url, init, { ask: ({ args }) => ({ approved: args.body === "to=ana", by: "lee" }) });
  init.body = "to=bob";
  await sent;
  assert.equal(String(server.received[0].body), "to=ana");
});

test("the retry of an upload matches its approval", async (t) => {
  const { gate, server, approve } = await start(t);
  const request = await held(gate.fetch(server.url, { method: "POST", body: upload(binary) }));
  const token = await approve(request);
  const changed = gate.fetch(server.url, { method: "POST", body: upload(binary.subarray(1)) }, { token });
  assert.equal((await rejection(changed)).code, "action_mismatch");
  await gate.fetch(new Request(server.url, { method: "POST", body: upload(binary) }), undefined, { token });

  const [{ body, headers }] = server.received;
  assert.equal(body.toString("base64"), request.args.body.base64);
  const form = await new Response(body, { headers: { "content-type": headers["content-type"] } }).formData();
  assert.equal(form.get("title"), "Grüße\r\n");
  assert.deepEqual(Buffer.from(await form.get("file").arrayBuffer()), binary);
});

test("binds the method, URL, headers and body", async (t) => {
  const { gate, server, approve } = await start(t);
  const init = { method: "POST", headers: { authorization: "Bearer one", "x-tag": "a" }, body: "1" };
  const token = await approve(await held(gate.fetch(server.url, init)));
  for (const [url, change] of [
    [`${server.url}?a`, {}],
    [server.url, { method: "PUT" }],
    [server.url, { body: "2" }],
    [server.url, { referrer: `${server.url}/from` }],
    [server.url, { headers: { ...init.headers, "x-tag": "b" } }],
    [server.url, { headers: { ...init.headers, authorization: "Bearer two" } }],
  ]) {
    assert.equal((await rejection(gate.fetch(url, { ...init, ...change }, { token }))).code, "action_mismatch");
  }
  assert.deepEqual(server.received, []);
});

test("sends what it saw, though the caller's bytes change while it waits", async (t) => {
  const { gate, server } = await start(t);
  const body = Buffer.from("ana");
  await gate.fetch(server.url, { method: "POST", body }, { ask: () => body.write("bob") && yes() });
  assert.equal(String(server.received[0].body), "ana");
});

test("sends credentials, and never shows them, also across a rotation", async (t) => {
  const { gate, server, approve, audit, store, time } = await start(t);
  const headers = {
    authorization: "Bearer hunter2",
    cookie: "id=hunter2",
    "x-api-key": "hunter2",
    "x-amz-security-token": "hunter2",
  };
  const post = (gate, options) =>
    gate.fetch(`${server.url}/hooks/T0/hunter2hunter2hunter2?q=1`, { method: "POST", headers }, options);
  const request = await held(post(gate));
  assert.doesNotMatch(
    JSON.stringify([request.args.headers, (await all(gate.pending()))[0].args.headers, await audit()]),
    /hunter2/,
  );
  assert.equal(request.destination, `${server.url}/hooks/T0/*`);
  await post((await setUp({ store, time, secret: [randomBytes(32), secret] })).gate, { token: await approve(request) });
  assertHas(server.received[0].headers, headers);
});

for (const status of [307, 308]) {
  test(`a ${status} cannot carry an approved body elsewhere`, async (t) => {
    const { gate, server, elsewhere, approve } = await start(t);
    const init = { method: "POST", body: "pay", headers: { "x-api-key": "k", authorization: "a", "x-tag": "t" } };
    const post = (options) => gate.fetch(`${server.url}/${status}?to=${elsewhere.url}/in`, init, options);
    const error = await rejection(post({ token: await approve(await held(post())) }));
    assert.match(error.message, /was sent/);
    assertHas(error.outcome.request.args, { method: "POST", url: `${elsewhere.url}/in`, body: "pay" });
    assert.deepEqual(elsewhere.received, []);

    await error.redirect.follow({ token: await approve(error.outcome.request) });
    assert.deepEqual([server.received.length, String(elsewhere.received[0].body)], [1, "pay"]);
    assertHas(elsewhere.received[0].headers, { "x-api-key": undefined, authorization: undefined, "x-tag": "t" });
  });
}

test("follows a redirect to a read, as fetch does", async (t) => {
  const { gate, server } = await start(t);
  for (const status of [301, 302, 303]) {
    let asked = 0;
    const options = { scope: "a", callId: `c${status}`, ask: () => ++asked && yes() };
    const response = await gate.fetch(
      `${server.url}/${status}?to=/thanks`,
      { method: "POST", body: "a", headers: { cookie: "c" } },
      options,
    );
    assert.deepEqual(
      [asked, response.redirected, response.url, await response.text()],
      [1, true, `${server.url}/thanks`, "GET /thanks"],
    );
    assertHas(server.received.at(-1).headers, { "content-type": undefined, cookie: "c" });
  }
});

test("gates the redirect of a read, and honours the redirect mode", async (t) => {
  const { gate, server, elsewhere } = await start(t, (server) => ({ hosts: [server.host] }));
  assert.equal((await rejection(gate.fetch(`${server.url}/302?to=/unsubscribe`))).code, "pending");
  assert.equal((await rejection(gate.fetch(`${server.url}/302?to=${elsewhere.url}`))).code, "denied");
  assert.equal((await gate.fetch(`${server.url}/302?to=/a`, { redirect: "manual" })).status, 302);
  await assert.rejects(gate.fetch(`${server.url}/302?to=/a`, { redirect: "error" }), TypeError);
  await assert.rejects(gate.fetch(`${server.url}/302?to=data:,a`), TypeError);
  assert.deepEqual([server.received.length, elsewhere.received.length], [5, 0]);
  await assert.rejects(gate.fetch(`${server.url}/302`), /too many redirects/);
  assert.equal(server.received.length, 5 + 21);
});

test("refuses an endless body, and stops at an abort", async (t) => {
  const { gate, server } = await start(t);
  const post = (source, signal) =>
    gate.fetch(server.url, { method: "POST", body: new ReadableStream(source), duplex: "half", signal });
  assert.equal(
    (await rejection(post({ pull: (stream) => stream.enqueue(new Uint8Array(1 << 20)) }))).code,
    "too_large",
  );
  const abort = new AbortController();
  const stalled = post({}, abort.signal);
  abort.abort();
  await assert.rejects(stalled, { name: "AbortError" });
  assert.deepEqual(server.received, []);
});

test("can replace the global fetch", async (t) => {
  const { gate, server } = await start(t);
  t.mock.method(globalThis, "fetch", gate.fetch);
  assert.equal(await (await fetch(`${server.url}/page`)).text(), "GET /page");
});

test("a request whose reply is lost has an unknown outcome, and not a failed one", async (t) => {
  const server = createServer((request) => request.socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { gate } = await setUp({ ask: () => ({ approved: true, by: "lee" }) });
  const post = () =>
    gate.fetch(`http://127.0.0.1:${server.address().port}/pay`, { method: "POST" }, { scope: "chat", callId: "1" });
  await assert.rejects(post(), TypeError);
  await assert.rejects(post(), ({ outcome }) => outcome.outcome === "unknown");
});
