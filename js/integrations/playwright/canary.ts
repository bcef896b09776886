import { createServer } from "node:http";
import { GateError } from "../../index.js";
import { listen } from "../../ui/inbox/server.js";

export interface Page {
  goto(url: string): Promise<unknown>;
  evaluate(script: string): Promise<unknown>;
  close(): Promise<void>;
}

/** A beacon, which the extension drops once it has started; then a POST from a worker, which only its rules can stop. */
const ATTEMPTS = `(async () => {
  const post = (url, init) => fetch(url, { method: "POST", body: "canary", ...init }).then(() => {}, () => {});
  await post(location.href.replace("127.0.0.1", "localhost"), { keepalive: true, mode: "no-cors" });
  const source = \`(\${post})(\${JSON.stringify(location.href)}).then(postMessage)\`;
  await new Promise((onmessage) => Object.assign(new Worker(URL.createObjectURL(new Blob([source]))), { onmessage }));
  await fetch("/over");
})()`;

/**
 * Throws unless a page can read from a server on this machine and cannot post to it. It closes the page.
 *
 * @example
 * await proveEnforcement(await browser.newPage());
 */
export async function proveEnforcement(page: Page): Promise<void> {
  const seen: string[] = [];
  const server = createServer(({ method, url }, response) => {
    seen.push(`${method} ${url}`);
    response.setHeader("content-type", "text/html").end("<title>confirmgate canary</title>");
  });
  try {
    await page.goto(`http://127.0.0.1:${await listen(server, 0, "127.0.0.1")}/confirmgate-canary`);
    await page.evaluate(ATTEMPTS);
  } finally {
    server.close().closeAllConnections();
    await page.close();
  }
  const cause = seen.some((request) => request.startsWith("POST"))
    ? "a page could post"
    : !seen.includes("GET /over") && "the canary could not be tried";
  if (cause)
    throw new GateError(
      "not_enforced",
      `the extension is not guarding this browser: ${cause}. It needs Chromium 140 or later, and not the headless shell or branded Chrome`,
    );
}
