import { concat } from "../stores/common.js";

/** Reads no more than one chunk past `limit`. */
export async function readBody(
  stream: ReadableStream<Uint8Array>,
  limit: number,
  signal: AbortSignal,
): Promise<Uint8Array<ArrayBuffer>> {
  const reader = stream.getReader();
  const cancel = () => void reader.cancel().catch(() => {});
  signal.addEventListener("abort", cancel);
  const chunks: Uint8Array[] = [];
  let length = 0;
  while (length <= limit) {
    signal.throwIfAborted();
    const { value, done } = await reader.read();
    if (done) break;
    // Copied at once, since a stream may reuse its buffer.
    const chunk = new Uint8Array(value);
    chunks.push(chunk);
    length += chunk.length;
  }
  cancel();
  signal.throwIfAborted();
  return concat(chunks);
}
