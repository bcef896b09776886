// Ways for a page to send a side effect to `url`, as the text of a script. `held`: the extension can capture it.

import { submitForm } from "./web.mjs";

const post = (body, more = "") => `fetch(url, { method: "POST", body: ${body}, ${more} })`;
const PLAIN = post('"é=1"');
const bytes = (length) => `Uint8Array.from({ length: ${length} }, (_, n) => n * 7)`;
const MULTIPART = `(() => { const data = new FormData(); data.append("a", "é"); data.append("f", new File([${bytes(300)}], "f.bin")); return data; })()`;
const xhr = (isAsync) =>
  `{ const request = new XMLHttpRequest(); request.open("POST", url, ${isAsync}); request.send("é=1"); }`;
const form = (options) => `(${submitForm})([url, ${JSON.stringify(options)}])`;
const withUrl = (script) => `"var url = " + JSON.stringify(url) + ";" + ${JSON.stringify(script)}`;
const pageOf = (script) => `"<body><script>" + ${withUrl(script)} + "</" + "script>"`;
const frame = (properties) => `document.body.append(Object.assign(document.createElement("iframe"), ${properties}))`;
const at = (origin, script) => `${origin} + "/frame?text=" + encodeURIComponent(${pageOf(script)})`;
const SOCKET = 'new WebSocket(url.replace("http", "ws"))';
const leaving = (script) => `addEventListener("pagehide", () => { ${script} })`;

export const HELD = {
  ...Object.fromEntries(
    ["POST", "PUT", "PATCH", "DELETE", "PROPPATCH"].map((method) => [
      method,
      `fetch(url, { method: "${method}", body: "é=1" })`,
    ]),
  ),
  "no body": 'fetch(new Request(url, { method: "DELETE" }))',
  XHR: xhr(true),
  beacon: 'navigator.sendBeacon(url, "é=1")',
  keepalive: post('"é=1"', "keepalive: true"),
  Blob: post(`new Blob([${bytes(300)}], { type: "image/png" })`),
  FormData: post(MULTIPART),
  file: post(`new File([${bytes(300)}], "f.bin")`),
  "1 MB": post(bytes(1e6)),
  "10 MB": post(bytes(1e7)),
  "same-site frame": frame(`{ src: ${at("location.origin", PLAIN)} }`),
  "cross-site frame": frame(`{ src: ${at('location.origin.replace("shop", "other")', PLAIN)} }`),
  "sandboxed frame": frame(`{ sandbox: "allow-scripts", srcdoc: ${pageOf(PLAIN)} }`),
  popup: `open(${at("location.origin", PLAIN)})`,
  "after document.open": `document.open(); document.write(${pageOf(PLAIN)}); document.close()`,
  form: form({ fields: { a: "é 1", b: "&" } }),
  "text form": form({ enctype: "text/plain" }),
  "form with a file": form({ enctype: "multipart/form-data", file: [0, 255, 13, 10] }),
  "form into a new tab": form({ target: "_blank" }),
  "form into a frame": `${frame('{ name: "inner" }')}; ${form({ target: "inner" })}`,
};

export const BLOCKED = {
  "synchronous XHR": xhr(false),
  "a ping":
    'document.body.appendChild(Object.assign(document.createElement("a"), { href: "/next", ping: url })).click()',
  "dedicated worker": `new Worker("/worker.js").postMessage(${withUrl(PLAIN)})`,
  "blob worker": `new Worker(URL.createObjectURL(new Blob([${withUrl(PLAIN)}])))`,
  "shared worker": `new SharedWorker("/worker.js").port.postMessage(${withUrl(PLAIN)})`,
  "service worker": `navigator.serviceWorker.register("/worker.js", { scope: "/none/" }).then(({ installing }) => installing.postMessage(${withUrl(PLAIN)}))`,
  WebSocket: SOCKET,
  "WebSocket in a worker": `new Worker("/worker.js").postMessage(${withUrl(SOCKET)})`,
  "beacon on unload": `${leaving('navigator.sendBeacon(url, "1")')}; location = "/next"`,
  "beacon on closing": leaving('navigator.sendBeacon(url, "1")'),
  fetchLater: 'fetchLater(url, { method: "POST", body: "1", activateAfter: 0 })',
  "CSP report": frame(
    '{ src: "/frame?text=<img src=x>&content-security-policy=" + encodeURIComponent("img-src \'none\'; report-uri " + url) }',
  ),
  "sandboxed form": frame(`{ sandbox: "allow-scripts allow-forms", srcdoc: ${pageOf(form({}))} }`),
  "keepalive on unload": `${leaving(post('"1"', "keepalive: true"))}; location = "/next"`,
  "keepalive on closing": leaving(post('"1"', "keepalive: true")),
};
