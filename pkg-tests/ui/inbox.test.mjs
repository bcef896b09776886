import assert from "node:assert/strict";
import { request as httpRequest } from "node:http";
import { test } from "node:test";
import { inboxHandler } from "confirmgate/review";
import { newHome } from "../support/command.mjs";
import { HOUR, mail, policy, setUp } from "../support/gate.mjs";
import { until } from "../support/until.mjs";

const [origin, url] = ["https://app.example.test", "https://app.example.test/approvals/"];

async function mounted() {
  const agent = await setUp();
  const handler = inboxHandler(agent.gate, { url, authenticate: ({ headers }) => headers.get("cookie") ?? undefined });
  const send = (path, body, headers) => {
    const all = { cookie: "lee", ...(body && { origin, "content-type": "application/json" }), ...headers };
    const init = { headers: Object.entries(all).filter(([, value]) => value) };
    return handler(
      new Request(new URL(path, url), body ? { ...init, method: "POST", body: JSON.stringify(body) } : init),
    );
  };
  return { ...agent, send, held: await agent.request(mail, { scope: "a" }) };
}

test("it approves as whoever the application has signed in, and keeps the token", async () => {
  const { send, held, result, audit } = await mounted();
  const response = await send("api/approve", { id: held.id, digest: held.digest, by: "kim" });
  assert.deepEqual(await response.json(), { remaining: 0 });
  assert.equal((await audit()).at(-1).by, "lee");
  assert.equal(await result(mail, { scope: "a" }), "done");
  assert.equal((await send("api/approve", held)).status, 409);
});

test("it refuses other hosts, other origins and strangers, and none of that changes anything", async () => {
  const { send, held, audit, time } = await mounted();
  const before = await audit();
  for (const [headers, status] of [
    [{ cookie: "" }, 401],
    [{ host: "evil.test" }, 403],
    [{ host: "app.example.test:8443" }, 403],
    [{ origin: "https://evil.test" }, 403],
    [{ origin: "http://app.example.test" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "same-site" }, 403],
  ]) {
    assert.equal((await send("api/approve", held, headers)).status, status, JSON.stringify(headers));
    assert.equal((await send(`api/review?id=${held.id}`, undefined, headers)).status, status);
  }
  assert.equal((await send("api/approve", held, { origin: "" })).status, 403);
  assert.equal((await send("api/approve", held, { "content-type": "text/plain" })).status, 415);
  for (const name of ["approve", "reject", "edit", "reveal", "args", "constructor"])
    assert.equal((await send(`api/${name}?id=${held.id}&digest=${held.digest}`)).status, 404);
  for (const body of [{}, { id: [] }, { ...held, typed: 5 }, { ...held, digest: undefined }])
    assert.equal((await send("api/approve", body)).status, 400);
  time.now += 2 * HOUR;
  for (const path of ["", "api/queue", `api/review?id=${held.id}`, "api/audit?text=x&cursor=%27"]) await send(path);
  assert.deepEqual(await audit(), before);
});

test("every answer forbids frames, caches and foreign scripts", async () => {
  const { send } = await mounted();
  for (const path of ["", "app.js", "api/queue", "nothing", "/approvals"]) {
    const { headers } = await send(path);
    assert.match(
      headers.get("content-security-policy"),
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    assert.deepEqual([headers.get("x-frame-options"), headers.get("cache-control")], ["DENY", "no-store"]);
  }
});

test("an application can send strangers to its own login, and only a name signs in", async () => {
  const { gate } = await setUp();
  const status = async (user) =>
    (await inboxHandler(gate, { url, authenticate: () => user })(new Request(`${url}api/queue`))).status;
  assert.deepEqual(
    await Promise.all([Response.redirect(origin), true, "", null, "lee"].map(status)),
    [302, 401, 401, 401, 200],
  );
  await assert.rejects(status({ name: "lee" }), /must give a name/);
  assert.throws(() => inboxHandler(gate, { url }), /needs url and authenticate/);
});

test("serve needs a login, by a link that works once", async (t) => {
  const home = newHome(policy);
  const { url, link } = await home.serve(t, "--as", "lee");
  const { origin, port } = new URL(url);
  const first = await link("lee");
  const logIn = (code) =>
    fetch(`${url}api/login`, {
      method: "POST",
      headers: { origin, "content-type": "application/json" },
      body: JSON.stringify({ code }),
    });
  const queue = (token) => fetch(`${url}api/queue`, { headers: { authorization: `Bearer ${token}` } });
  const code = first.split("#code=")[1];
  assert.deepEqual(
    [(await queue(code)).status, (await logIn("guess")).status, (await logIn("x".repeat(5000))).status],
    [401, 401, 413],
  );
  const { token } = await (await logIn(code)).json();
  assert.deepEqual(await (await queue(token)).json(), { user: "lee", total: 0, requests: [] });
  assert.equal((await logIn(code)).status, 401);
  await until(async () => (await link("lee")) !== first);

  const rebound = await new Promise((resolve) =>
    httpRequest(
      {
        host: "127.0.0.1",
        port,
        path: "/api/queue",
        headers: { host: `evil.test:${port}`, authorization: `Bearer ${token}` },
      },
      resolve,
    ).end(),
  );
  assert.equal(rebound.resume().statusCode, 403);
  assert.match(home.run(["serve", "--port", port]).stderr, /EADDRINUSE.*127.0.0.1/);
});
