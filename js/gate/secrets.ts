import { GateError } from "../errors.js";
import type { GateOptions } from "../types.js";

/** So that gates which share a memory store can read each other's requests. */
const generated = new WeakMap<object, Uint8Array>();

/** Copies of the secrets of the key ring. */
export function keyRing({ secret, store }: GateOptions, volatile: boolean): Uint8Array[] {
  if (secret === undefined && volatile) {
    const bytes = generated.get(store) ?? crypto.getRandomValues(new Uint8Array(32));
    generated.set(store, bytes);
    return [bytes];
  }
  return [secret].flat().map((one: unknown) => {
    if (typeof one === "string") return new TextEncoder().encode(one);
    if (ArrayBuffer.isView(one)) return new Uint8Array(one.buffer, one.byteOffset, one.byteLength).slice();
    const cause = one === undefined ? "a secret is missing" : "a secret must be a string or bytes";
    throw new GateError("weak_secret", `${cause}; make one with \`openssl rand -hex 32\``);
  });
}
