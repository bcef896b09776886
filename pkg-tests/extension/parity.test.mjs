// The same page does the same thing in a plain browser and a guarded one, where everything is approved.

import assert from "node:assert/strict";
import { test } from "node:test";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { guardedBrowser, plainBrowser, startSites, submitForm } from "../support/web.mjs";

const COMPARED = [
  "origin",
  "referer",
  "sec-fetch-site",
  "sec-fetch-mode",
  "sec-fetch-dest",
  "content-type",
  "authorization",
  "x-custom",
];
const cookies = (prefix) =>
  ["Strict", "Lax", "None"].map((kind) => ["set-cookie", `${prefix}${kind}=1; SameSite=${kind}; Secure; Path=/`]);

async function viaFetch([url, init]) {
  try {
    const response = await fetch(url, { method: "POST", body: "a=1", ...init });
    const { status, type, redirected, headers } = response.clone();
    return [
      status,
      type,
      redirected,
      response.url,
      ...["x-told", "location", "set-cookie"].map((name) => headers.get(name)),
      await response.text(),
    ];
  } catch (error) {
    return error.name;
  }
}

function viaXhr([url, properties]) {
  const [request, events] = [new XMLHttpRequest(), []];
  request.open("POST", url);
  Object.assign(request, properties);
  for (const type of ["readystatechange", "loadstart", "load", "error", "loadend"])
    request.addEventListener(type, () => events.push(`${type} ${request.readyState}`));
  request.send("a=1");
  const shown = (value) => value?.byteLength ?? value?.size ?? value?.title ?? value;
  return new Promise((resolve) => {
    request.onloadend = () =>
      resolve([
        events,
        request.status,
        request.responseURL,
        request.getResponseHeader("X-Told"),
        shown(request.response),
      ]);
  });
}

function cases({ shop, sibling, other }) {
  const cors = { "access-control-allow-origin": shop(), "access-control-allow-credentials": "true", "x-told": "1" };
  const set = (query = {}) => [...Object.entries(query), ...cookies("new")];
  const moved = (status, location, more) => set({ status, location, ...more });
  const scripts = {
    "same origin": [viaFetch, shop("/do", set({ "x-told": "1", status: 201, location: "/made" }))],
    "credentials omitted": [viaFetch, shop("/do", set()), { credentials: "omit" }],
    "same site": [viaFetch, sibling("/do", set(cors)), { credentials: "include" }],
    "same site, default credentials": [viaFetch, sibling("/do", set(cors))],
    "cross site": [
      viaFetch,
      other("/do", set({ ...cors, status: 201, location: "/hidden" })),
      { credentials: "include" },
    ],
    "exposed headers": [
      viaFetch,
      other("/do", { ...cors, status: 201, location: "/made", "access-control-expose-headers": "X-Told, Location" }),
    ],
    "no CORS header": [viaFetch, other("/do", set()), { credentials: "include" }],
    "no-cors": [viaFetch, other("/do", set()), { mode: "no-cors", credentials: "include" }],
    "same-origin mode": [viaFetch, other("/do", cors), { mode: "same-origin" }],
    "a failed preflight": [viaFetch, other("/do", cors), { headers: { "x-custom": "1" } }],
    "a passed preflight": [
      viaFetch,
      other("/do", { ...cors, "access-control-allow-headers": "x-custom" }),
      { headers: { "x-custom": "1" } },
    ],
    "no referrer": [viaFetch, shop("/do"), { referrerPolicy: "no-referrer" }],
    "forged headers": [
      viaFetch,
      shop("/do"),
      { headers: { origin: other(), cookie: "x=1", authorization: "Bearer 1" } },
    ],
    ...Object.fromEntries(
      [302, 303, 307, 308].map((status) => [status, [viaFetch, shop("/do", moved(status, "/then"))]]),
    ),
    "a redirect to another site": [
      viaFetch,
      shop("/do", moved(303, other("/then"))),
      { headers: { authorization: "Bearer 1" } },
    ],
    "a redirect without CORS": [viaFetch, other("/do", moved(303, shop("/then")))],
    "a manual redirect": [viaFetch, shop("/do", moved(303, "/then")), { redirect: "manual" }],
    "a refused redirect": [viaFetch, shop("/do", moved(303, "/then")), { redirect: "error" }],
    "no content": [viaFetch, shop("/do", { status: 204 })],
    "XHR, cross site": [viaXhr, other("/do", set(cors)), { withCredentials: true }],
    "XHR without CORS": [viaXhr, other("/do")],
    ...Object.fromEntries(
      ["", "json", "blob", "arraybuffer", "document"].map((responseType) => [
        `XHR as ${responseType || "text"}`,
        [viaXhr, shop("/do", { status: 404, "x-told": "1", text: '{"é":1}' }), { responseType }],
      ]),
    ),
  };
  const forms = {
    "same origin": [shop("/do", set())],
    "same site": [sibling("/do", set())],
    "cross site": [other("/do", set({ status: 422 }))],
    "a 303": [shop("/do", moved(303, "/then"))],
    "a 303 to another site": [shop("/do", moved(303, other("/then")))],
    "a 307": [shop("/do", moved(307, "/then"))],
    "a 307 to another site": [shop("/do", moved(307, other("/then")))],
    "with a fragment": [`${shop("/do")}#part`],
    "into a new tab": [shop("/do", set()), { target: "_blank" }],
    "into a frame": [shop("/do", set()), { target: "inner" }],
    "into a frame, with a 303": [shop("/do", moved(303, "/then")), { target: "inner" }],
    "into a frame, cross site": [other("/do", set()), { target: "inner" }],
    "with no referrer": [shop("/do"), {}, { "referrer-policy": "no-referrer" }],
    "with a strict CSP": [
      shop("/do", moved(303, "/then")),
      {},
      { "referrer-policy": "same-origin", "content-security-policy": "default-src 'self'; form-action 'self'" },
    ],
    "whose reply is sandboxed": [shop("/do", { "content-security-policy": "sandbox" })],
  };
  return [
    ...Object.entries(scripts).map(([name, [act, ...input]]) => ({ name, act, input })),
    ...Object.entries(forms).map(([name, [url, options, headers]]) => ({
      name: `a form ${name}`,
      act: submitForm,
      input: [url, options],
      headers,
    })),
  ];
}

async function observe({ context, open }, { shop, sibling, other, received }, { act, input, headers }) {
  await context.clearCookies();
  const page = await open(other("/", cookies("old")));
  await page.goto(sibling("/", cookies("old")));
  await page.goto(shop("/", cookies("old")));
  await page.goto(shop("/page", { text: "<body><iframe name=inner></iframe>", ...headers }));
  const [before, start] = [context.pages().filter((one) => one !== page), received.length];
  let result = await page.evaluate(act, input);
  if (act === submitForm) {
    const shown = () =>
      context
        .pages()
        .flatMap((one) => (before.includes(one) ? [] : one.frames()))
        .find((frame) => /^http[^?]*\/(do|then)/.test(frame.url()));
    result = await until(() =>
      shown()
        ?.evaluate(
          () => document.body?.textContent && [location.href, origin, window === top, document.body.textContent],
        )
        .catch(() => {}),
    );
  }
  const arrived = received.slice(start).map(({ method, path, headers, body }) => ({
    request: `${method} ${path} ${body}`,
    cookies: headers.cookie?.split("; ").sort(),
    ...Object.fromEntries(COMPARED.map((name) => [name, headers[name]])),
  }));
  const kept = (await context.cookies()).map(({ domain, name }) => `${domain} ${name}`).sort();
  for (const one of context.pages()) if (!before.includes(one)) await one.close();
  return { result, arrived, kept };
}

for (const lane of ["confirm", "read"]) {
  test(`a page can tell no difference, nor can the server, in the ${lane} lane`, needsChromium, async (t) => {
    const sites = await startSites(t);
    const endpoints = [sites.shop, sites.sibling, sites.other].map((at) => ({ method: "POST", url: at("/*"), lane }));
    const [plain, guarded] = [
      await plainBrowser(t),
      await guardedBrowser(t, { policy: { tools: { fetch: { inspect: "http", endpoints } } } }),
    ];
    for (const example of cases(sites).filter(({ act }) => lane === "confirm" || act === submitForm)) {
      await t.test(example.name, async () => {
        const expected = await observe(plain, sites, example);
        let isOver = false;
        const approving = until(async () => {
          for (const request of await guarded.pending()) await guarded.ask("approve", request).catch(() => {});
          return isOver;
        });
        const seen = await observe(guarded, sites, example).finally(() => (isOver = true));
        await approving;
        assert.deepEqual(seen, expected);
      });
    }
  });
}
