import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** A loopback server that records what arrives. `/307?to=URL` redirects, as does any other status. */
export async function recordingServer(test) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    received.push({ method, url, headers, body: await buffer(request) });
    const { pathname, searchParams } = new URL(url, "http://base");
    if (/^\/3\d\d$/.test(pathname))
      response.writeHead(Number(pathname.slice(1)), { location: searchParams.get("to") ?? url });
    response.end(`${method} ${pathname}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { received, host, url: `http://${host}` };
}
