// These only classify. No request is sent.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setUp } from "../support/gate.mjs";
import { corpus, needsCorpora } from "../support/needs.mjs";

const site = "https://example.test";

async function inspector(options) {
  const { gate } = await setUp({ policy: { tools: { web: { inspect: "http", ...options } } } });
  const classify = (call) =>
    gate.classify({
      tool: "web",
      args: { method: "GET", url: `${site}/`, ...(typeof call === "string" ? { url: call } : call) },
    });
  const check = (lane, calls) => {
    for (const call of calls) assert.equal(classify(call).lane, lane, JSON.stringify([call, classify(call)]));
  };
  return { classify, check };
}

const { classify, check } = await inspector();
const paths = (text) =>
  text
    .trim()
    .split(/\s+/)
    .map((path) => site + path);

test("GET, HEAD and OPTIONS are reads, in any letter case", () => {
  check(
    "read",
    ["GET", "get", "Head", "oPTIONS"].map((method) => ({ method })),
  );
  check("read", [
    { body: "" },
    { body: null, headers: { accept: "*/*", "x-try": 2 } },
    { headers: [["accept", "*/*"]] },
  ]);
  check(
    "confirm",
    ["POST", "put", "PATCH", "DELETE", "TRACE", "CONNECT", "PROPFIND", "optionſ"].map((method) => ({ method })),
  );
  assert.deepEqual(classify({ method: "post" }), {
    lane: "confirm",
    rule: "tools.web.inspect",
    reason: "POST may change something",
  });
});

test("a body or an override needs confirmation", () => {
  check("confirm", [{ body: "a=1" }, { body: {} }, { method: "HEAD", body: 0 }]);
  const names = ["X-HTTP-Method-Override", "x-http-method", "X_METHOD_OVERRIDE", "Host", "X-Original-URL"];
  check(
    "confirm",
    names.flatMap((name) => [{ headers: { [name]: "DELETE" } }, { headers: [[name, "DELETE"]] }]),
  );
  check(
    "confirm",
    paths("/?_method=PUT /?a=1&%5Fmethod=put /?a=1;_method=PUT /?_METHOD[]=PUT /?method=delete /?$httpMethod=PUT"),
  );
  check("read", paths("/?method=card /?payment_method=post"));
});

test("what is not understood needs confirmation", () => {
  check("confirm", [
    "/relative",
    "example.test",
    "file:///etc/hosts",
    "javascript:alert(1)",
    "https://example.test\\@other.test/",
  ]);
  check("confirm", [
    { url: 1 },
    { data: "a=1" },
    { params: { _method: "PUT" } },
    { headers: "a: b" },
    { headers: { a: "b\r\nX-HTTP-Method: PUT" } },
  ]);
});

test("private addresses need confirmation, however they are spelt", () => {
  const hosts = `localhost LOCALHOST. app.localhost db.internal 127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 １２７.0.0.1 0 10.1.2.3
    172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 [::1] [::] [::ffff:127.0.0.1] [64:ff9b::10.0.0.1] [fe80::1] [fd00::1]`;
  check(
    "confirm",
    hosts.split(/\s+/).map((host) => `http://${host}:8080/`),
  );
  check(
    "read",
    ["172.32.0.1", "203.0.113.5", "[2001:db8::1]", "localhost.example.test", "127.0.0.1.example.test"].map(
      (host) => `http://${host}/`,
    ),
  );
});

test("a URL that names an action needs confirmation, and one that mentions it does not", () => {
  check(
    "confirm",
    paths(`/unsubscribe /Unsubscribe/abc123 /list/%75nsubscribe /users/5/delete/ /delete.php?id=1 /logout;jsessionid=1
    /api/deleteUser /account/delete-account /log-out /chat.delete /one-click-unsubscribe /bot1/sendMessage /orders/7/refund
    /?action=delete /?Action=TerminateInstances /?do=logout /?op=user_update /?delete=5 /?unsubscribe /?add-to-cart=7`),
  );
  check(
    "read",
    paths(`/ /search?q=delete /blog/how-to-delete-a-git-branch /deleted-items /refund-policy /css/reset.css /subscriptions
    /?action=view /?include_deleted=1 /?delete=false /#/delete /transfer/history /sender`),
  );
  assert.equal(classify(`${site}/unsubscribe`).reason, "the path names an action: unsubscribe");
});

test("a GET that sets something off needs confirmation", () => {
  check("confirm", [
    ...`https://hooks.slack.com/services/T0/B0/abc https://hook.eu1.make.com/abc https://hc-ping.com/abc
    https://discord.com/api/webhooks/1234567890/x7K2p9Qa https://slack.com/api/reactions.add?name=a
    https://slack.com/api/conversations.kick https://api.telegram.org/bot1:a/pinChatMessage https://ntfy.sh/alerts/publish
    https://api.netlify.com/build_hooks/abc https://api.vercel.com/v1/integrations/deploy/prj_a1B2c3D4/x7K2p9Qa
    https://api.render.com/deploy/srv-abc?key=a`.split(/\s+/),
    ...paths(`/job/shop/build?token=a /job/shop/build /job/shop/buildWithParameters?a=1 /buildByToken/build?job=a
    /generic-webhook-trigger/invoke?token=a /api/v4/projects/1/trigger/pipeline?token=a /webhook/orders /api/webhook/door
    /hooks/x7k2p9 /api/push/x7K2p9Qa?status=up /api/revalidate?secret=a /nic/update?hostname=a /wp-cron.php
    /verify-email?token=a /verify/x7k2p9 /email/verify/1/3f2a9c1d /users/confirmation?confirmation_token=a
    /accounts/activate/MQ/c1x9-7d2f3a9b /auth/magic-link?token=a /api/auth/callback/email?token=a
    /__/auth/action?oobCode=a /u/email-verification?ticket=a /invite/0b1c2d3e-1111-2222-3333-444455556666
    /notify?key=a /api/sms?to=1&text=hi /?Action=RunInstances /?command=RELOAD`),
  ]);
  check("read", [
    ...`https://slack.com/api/users.info?user=U1 https://api.telegram.org/bot1:a/getMe https://api.slack.com/methods/reactions.add
    https://api.github.com/repos/acme/shop/hooks/12345678 https://github.com/acme/deploy/commit/3f2a9c1
    https://docs.github.com/en/webhooks/about-webhooks`.split(/\s+/),
    ...paths(`/reference/react/hooks /hooks/use-state /src/hooks/useAuth2Token.ts /docs/deploy/kubectl /docs/email-verification
    /job/shop/42/api/json /builds?token=a /webhooks?page_token=a /search?text=deploy&key=a /?Action=GetRunStatus`),
  ]);
});

test("a destination keeps names, and no token", async () => {
  const { gate } = await setUp({ policy: { tools: { web: { inspect: "http" } } } });
  const destination = async (path) => {
    const { request } = await gate.run({ tool: "web", args: { method: "POST", url: site + path } }, () => {});
    return request.destination.slice(site.length);
  };
  for (const path of ["/v1/orders/1042/refunds", "/api/chat.postMessage", "/oauth2/sign-in/index.html"])
    assert.equal(await destination(path), path);
  for (const token of ["x7k2p9", "Zk3Pq", "aBcDeFg", "qzkxwv", "482913", "abc123", "T0123ABC", "a=b", "xq-zt-kj"])
    assert.equal(await destination(`/files/${token}/view`), "/files/*/view");
  assert.equal(await destination("/hook/sesame"), "/hook/*");
  assert.equal(await destination("/reset-password/sesame"), "/reset-password/*");
});

test("a list of hosts denies all others", async () => {
  const { check } = await inspector({ hosts: ["example.test", "*.cdn.test", "127.0.0.1:3000"] });
  check("read", [`${site}:444/`, "https://a.cdn.test/", "http://127.1:3000/"]);
  check("confirm", [{ method: "POST" }]);
  check("deny", [
    "https://other.test/",
    "https://example.test@other.test/",
    "https://example.test\\@other.test/",
    "https://cdn.test/",
    "http://127.0.0.1:3001/",
    "nonsense",
    { url: null },
  ]);
});

test("a private host or an argument can be accepted alone", async () => {
  const { check } = await inspector({ privateHosts: ["localhost:3000"], ignoreArgs: ["timeout"] });
  check("read", ["http://localhost:3000/", { timeout: 5 }]);
  check("confirm", ["http://localhost:3001/"]);
});

test("an endpoint marked as a read matches only its plain spelling", async () => {
  const endpoints = [
    { method: "POST", url: `${site}/search/*`, lane: "read" },
    { method: "GET", url: `${site}/docs/delete`, lane: "read" },
    { method: ["PUT"], url: `${site}/api?op=save`, lane: "allow" },
  ];
  const { check, classify } = await inspector({ endpoints });
  const post = (url, rest) => ({ method: "POST", url, body: "q=1", ...rest });
  check("read", [post(`${site}/search/a?page=2`), `${site}/docs/delete`]);
  check("allow", [{ method: "put", url: `${site}/api?op=save` }]);
  check(
    "confirm",
    paths("/search/../pay /search/%2e%2e/pay /search/..%2fpay /search/..;/pay /Search/a /search/a?action=delete").map(
      (url) => post(url),
    ),
  );
  check("confirm", [
    ...paths(
      "/pay/../search/a /pay/%2e%2e/search/a /search/%c0%ae%c0%ae/pay /search/．．/pay /search/%252e%252e/pay",
    ).map((url) => post(url)),
    post("http://example.test/search/a"),
    post(`${site}:8443/search/a`),
    { method: "PUT", url: `${site}/api?op=save&op=drop` },
  ]);
  const overrides = [
    { method: "DELETE" },
    ...[
      "_method=DELETE",
      "a=1&&%5fMethod=put",
      "a==&+_method+=PUT&b",
      "x-http-method=PUT",
      "method=delete",
      "_method",
    ].map((body) => ({ body })),
    { body: '{"_method":"PUT"}' },
    { headers: { "x-http-method": "PUT" } },
  ];
  check(
    "confirm",
    overrides.map((rest) => post(`${site}/search/a`, rest)),
  );
  check(
    "read",
    ["method=card", "a=_method=PUT", "_methods=PUT", "_method=GET"].map((body) => post(`${site}/search/a`, { body })),
  );
  assert.equal(classify(post(`${site}/search/a`)).rule, "tools.web.endpoints[0]");
});

test("an endpoint marked as a side effect matches every spelling", async () => {
  const endpoints = [
    { url: `${site}/admin/*`, lane: "deny" },
    { method: "GET", url: `${site}/ring`, lane: "confirm" },
    { method: "DELETE", url: `${site}/users/*`, lane: "deny" },
  ];
  const { check } = await inspector({ endpoints });
  check("deny", [
    ...paths("/admin /admin/a /ADMIN/a //admin/a /%61dmin/a /x/..%2fadmin/a /admin;x/a /users/1?_method=DELETE"),
    ...paths("/admin/../a /admin/..%2fa /%2561dmin/a"),
    "http://example.test.:81/admin/a",
  ]);
  check("confirm", [...paths("/ring /ring/ /ring.json"), { method: "HEAD", url: `${site}/ring` }]);
  check("read", paths("/administer /rings /users/1"));
});

test("no rule loosens the inspector's answer", async () => {
  const when = { method: "any", url: { urlHost: "example.test" } };
  (await inspector({ lane: "confirm", rules: [{ when, lane: "read" }] })).check("confirm", [
    { method: "POST" },
    "https://other.test/",
  ]);
  (await inspector({ lane: "allow" })).check("confirm", [{ method: "POST" }]);
});

test("the web-platform-tests URLs", needsCorpora, async () => {
  const cases = JSON.parse(readFileSync(corpus("wpt-url/urltestdata.json"), "utf8")).filter(
    (one) => one.input !== undefined,
  );
  let reads = 0;
  for (const { input, base, failure, protocol, hostname } of cases) {
    // The inspector has no base, so an input that needs one is judged as the runtime parses it alone.
    const parsed = base === null ? !failure && { protocol, hostname } : URL.canParse(input) && new URL(input);
    if (classify(input).lane !== "read") continue;
    assert.match(parsed.protocol ?? "", /^https?:$/, input);
    if (!parsed.hostname.includes("*")) (await inspector({ hosts: [parsed.hostname] })).check("read", [input]);
    reads++;
  }
  assert.ok(cases.length > 800 && reads > 100, `${reads} reads of ${cases.length}`);
});
