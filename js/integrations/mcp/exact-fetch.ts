// The MCP client's transport parses and prints every message, so its `fetch` keeps their numbers exact.

import { protectNumbers, restoreNumbers } from "./exact-json.js";

/** No JSON token spans two lines, so each line of a body or of an event's data can be rewritten by itself. */
function protecting(protect: (lines: string) => string): TransformStream<string, string> {
  let open = "";
  return new TransformStream({
    transform(piece, controller) {
      const end = Math.max(piece.lastIndexOf("\n"), piece.lastIndexOf("\r")) + 1;
      if (end > 0) controller.enqueue(protect(open + piece.slice(0, end)));
      open = end > 0 ? piece.slice(end) : open + piece;
    },
    flush: (controller) => controller.enqueue(protect(open)),
  });
}

const protectEvents = (lines: string) => lines.replace(/(?<=(?:^|[\r\n])data:)[^\r\n]+/g, protectNumbers);

export async function exactFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(
    url,
    typeof init.body === "string" ? { ...init, body: restoreNumbers(init.body) } : init,
  );
  const type = response.headers.get("content-type") ?? "";
  const isStream = /^text\/event-stream/i.test(type);
  if (!response.body || !response.ok || !(isStream || /^application\/json/i.test(type))) return response;
  const body = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(protecting(isStream ? protectEvents : protectNumbers))
    .pipeThrough(new TextEncoderStream());
  return new Response(body, response);
}
