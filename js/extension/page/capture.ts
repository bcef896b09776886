import { type Captured, HANDSHAKE, initOf, type Verdict } from "./messages.js";

const { port1: bridge, port2 } = new MessageChannel();
dispatchEvent(new MessageEvent(HANDSHAKE, { ports: [port2] }));

export const isWeb = (url: string): boolean => /^https?:/.test(url);

/** A GET is sent as usual, unless a header may override its method. */
export function isPlainRead(method: string, headers: Headers, hasBody: boolean): boolean {
  return (
    /^(GET|HEAD|OPTIONS)$/i.test(method) && !hasBody && ![...headers.keys()].some((name) => name.includes("method"))
  );
}

/** Hands a request to the extension, and leaves its body unused. `given`: what that was made from. */
export async function capture(request: Request, given: unknown): Promise<Verdict> {
  const { url, signal } = request;
  const init = initOf(request);
  // A Blob takes two trips to the browser's process, but lets a file of any size pass uncopied.
  const isInMemory = typeof given === "string" || given instanceof URLSearchParams;
  const body = request.body && (await (isInMemory ? request.clone().arrayBuffer() : request.clone().blob()));
  const captured: Captured = { url, init, body, isFormData: given instanceof FormData };
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => resolve(data);
    signal.addEventListener("abort", () => {
      port1.postMessage("abort");
      reject(signal.reason);
    });
    bridge.postMessage(captured, [port2]);
  });
}
