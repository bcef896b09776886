// Sites on loopback that record what arrives, and browsers with and without the extension.

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { launchGuarded } from "confirmgate/playwright";
import { chromium } from "playwright-core";
import { chromiumPath as executablePath } from "./needs.mjs";
import { until } from "./until.mjs";

const SCRIPTS = {
  "/worker.js": `onmessage = ({ data }) => eval(data); onconnect = ({ ports }) => { ports[0].onmessage = onmessage; };`,
};

/** A query says how to answer: `status`, `text`, `drop`, and any other name as a header. */
export async function startSites(test) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const { pathname: path, searchParams } = new URL(request.url, "http://base");
    const body = await buffer(request).catch(() => undefined);
    if (path !== "/favicon.ico") received.push({ method, path, url: request.url, headers, body });
    if (searchParams.has("drop")) return request.socket.destroy();
    response.setHeader("content-type", SCRIPTS[path] ? "text/javascript" : "text/html; charset=utf-8");
    response.setHeader("connection", "close");
    for (const name of new Set(searchParams.keys()))
      if (/^[a-z]+-|^location$/.test(name)) response.setHeader(name, searchParams.getAll(name));
    response.statusCode = method === "OPTIONS" ? 204 : Number(searchParams.get("status") ?? 200);
    response.end(
      SCRIPTS[path] ?? searchParams.get("text") ?? `<title>${method} ${path}</title><body>${method} ${path}`,
    );
  });
  server.on("upgrade", ({ url, headers }, socket) => {
    received.push({ method: "SOCKET", path: url, url, headers, body: Buffer.alloc(0) });
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const at =
    (host) =>
    (path = "", query) =>
      `http://${host}.localhost:${server.address().port}${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  const effects = (path) =>
    received.filter((one) => !/^(GET|HEAD|OPTIONS)$/.test(one.method) && (!path || one.path === path));
  return { received, effects, shop: at("shop"), sibling: at("api.shop"), other: at("other") };
}

export async function plainBrowser(test) {
  const context = await chromium.launchPersistentContext("", { executablePath });
  test.after(() => context.close());
  return { context, open: (url) => open(context, url) };
}

async function open(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export async function guardedBrowser(test, options) {
  const { context, approvals } = await launchGuarded(chromium, { executablePath, ...options });
  test.after(() => context.close());
  const base = (context.serviceWorkers()[0] ?? (await context.waitForEvent("serviceworker")))
    .url()
    .replace("worker.js", "");
  const panel = await open(context, `${base}panel.html`);
  async function ask(name, input = {}) {
    const { value, error } = await panel.evaluate((message) => chrome.runtime.sendMessage(message), { name, input });
    if (error) throw Object.assign(new Error(error.message), error);
    return value;
  }
  const pending = async () => (await ask("queue")).requests;
  const next = (part = "") => until(async () => (await pending()).find(({ target }) => target.includes(part)));
  return {
    context,
    approvals,
    base,
    panel,
    ask,
    pending,
    next,
    open: (url) => open(context, url),
    approve: async (part) => ask("approve", await next(part)),
    reject: async (part, reason) => ask("reject", { id: (await next(part)).id, reason }),
    blocked: (part) =>
      until(async () => (await ask("overview")).blocked.find(({ destination }) => destination.endsWith(part))),
    async stopWorker() {
      const session = await context.newCDPSession(panel);
      await session.send("ServiceWorker.enable");
      await session.send("ServiceWorker.stopAllWorkers");
      await session.detach();
    },
  };
}

/** Runs in a page. */
export function submitForm([action, { fields = { a: "1" }, file, ...properties } = {}]) {
  const form = Object.assign(document.createElement("form"), { method: "post", action, ...properties });
  for (const [name, value] of Object.entries(fields))
    form.append(Object.assign(document.createElement("input"), { name, value }));
  if (file) {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(file)], "photo.bin"));
    form.append(Object.assign(document.createElement("input"), { type: "file", name: "photo", files: transfer.files }));
  }
  document.body.appendChild(form).submit();
}

export const fetchPolicy = (options, more) => ({
  policy: { tools: { fetch: { inspect: "http", ...options } }, ...more },
});
export const send = (page, url, init = { method: "POST", body: "a=1" }) =>
  page.evaluate(
    ([url, init]) =>
      fetch(url, init).then(
        (response) => response.status,
        ({ name }) => name,
      ),
    [url, init],
  );
export const state = (page, name) => page.waitForSelector(`body[data-confirmgate=${name}]`);

export async function start(t, options) {
  const sites = await startSites(t);
  const browser = await guardedBrowser(t, options?.(sites));
  const audit = async () => (await browser.ask("audit", { text: "" })).entries.reverse();
  return { ...sites, ...browser, audit, page: await browser.open(sites.shop("/")) };
}
