// JSON with bytes in it, for the link between the extension and an inbox outside the browser.

import { fromBase64Url, toBase64Url } from "../review/base64.js";

export function encode(message: unknown): string {
  return JSON.stringify(message, function (this: Record<string, unknown>, key, value) {
    // The property itself, since a Buffer has already been turned into JSON.
    const given = this[key];
    const view = given instanceof ArrayBuffer ? new Uint8Array(given) : given;
    return ArrayBuffer.isView(view)
      ? { $bytes: toBase64Url(new Uint8Array(view.buffer, view.byteOffset, view.byteLength)) }
      : value;
  });
}

export const decode = (text: string): ReturnType<typeof JSON.parse> =>
  JSON.parse(text, (_, value) => (typeof value?.$bytes === "string" ? fromBase64Url(value.$bytes) : value));
