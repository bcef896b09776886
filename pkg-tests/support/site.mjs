import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { build } from "esbuild";

/** Serves `entry`, bundled for a browser, and the package's wasm. It records requests, and `/307?to=URL` redirects. */
export async function startSite(test, entry) {
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, format: "esm", write: false });
  const effects = [];
  const received = [];
  const server = createServer(async (request, response) => {
    const send = (type, body) => response.setHeader("content-type", type).end(body);
    received.push(request);
    const [, status, location] = /^\/(3\d\d)\?to=(.*)/.exec(request.url) ?? [];
    if (status) response.writeHead(Number(status), { location }).end();
    else if (request.url === "/effect") send("text/plain", String(effects.push(await json(request))));
    else if (request.url === "/tab.js") send("text/javascript", outputFiles[0].text);
    else if (/^\/\w+\.wasm$/.test(request.url))
      send("application/wasm", readFileSync(new URL(`.${request.url}`, import.meta.resolve("confirmgate"))));
    else send("text/html", '<script type="module" src="/tab.js"></script>');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { url: `http://localhost:${server.address().port}`, effects, received };
}
