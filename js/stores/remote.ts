// What the stores on a server share.

import { randomBytes } from "node:crypto";
import type { Committed } from "./store.js";

export const TIMEOUT_MS = 10_000;

/** A server that has stopped answering must not hold a call for ever. */
export function inTime<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`it did not answer within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const guarded = new WeakSet<object>();

/** A driver throws a lost connection at the process unless someone listens. The call that needs it reports it. */
export function surviveErrors(driver: { on(event: "error", listener: () => void): unknown }): void {
  if (!guarded.has(driver)) driver.on("error", () => {});
  guarded.add(driver);
}

export const bufferOf = (bytes: Uint8Array | undefined): Buffer | undefined =>
  bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/**
 * Offers a chain that no writer is using, or else a new one. A writer keeps its chain while it is busy, so no commit
 * waits on another's head, and there are only about as many chains as writers at the peak.
 */
export function offerChain(idle: { chain: string; head: Uint8Array } | undefined, prefix = ""): Committed {
  return { moved: idle ?? { chain: prefix + randomBytes(5).toString("hex") } };
}
