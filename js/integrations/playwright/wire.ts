// JSON with bytes in it, for the link between the extension and its launcher. Every string begins
// with its kind, so that nothing which a page has written can pass for bytes.

import { fromBase64Url, toBase64Url } from "../../ui/inbox/base64.js";

const TEXT = "t";
const BYTES = "b";

export function encode(message: unknown): string {
  return JSON.stringify(message, function (this: Record<string, unknown>, key, value) {
    // The property itself, since a Buffer has already been turned into JSON.
    const given = this[key];
    const view = given instanceof ArrayBuffer ? new Uint8Array(given) : given;
    if (ArrayBuffer.isView(view))
      return BYTES + toBase64Url(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    return typeof value === "string" ? TEXT + value : value;
  });
}

export const decode = (text: string): ReturnType<typeof JSON.parse> =>
  JSON.parse(text, (_, value) => {
    if (typeof value !== "string") return value;
    return value.startsWith(BYTES) ? fromBase64Url(value.slice(1)) : value.slice(1);
  });
