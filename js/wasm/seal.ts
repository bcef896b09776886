// Encryption of what goes to a durable store.

import type { Core, Snapshot } from "./core.js";
import { type Frame, Operation } from "./frame.js";
import { concat } from "./slab.js";

/** No row has this version, so arguments cannot pass for a row, nor a row for arguments. */
export const ARGS_VERSION = 0;

function sealInput(core: Core, input: Frame, key: string, version: number): Uint8Array {
  const answer = core.call(Operation.Seal, input.put(key).putNumber(version));
  return concat([answer.inPlace(), answer.bytes()]);
}

export function seal(core: Core, key: string, version: number, value: Uint8Array): Uint8Array {
  return sealInput(core, core.begin().putBytes(value), key, version);
}

export function sealArgs(core: Core, key: string, args: Snapshot): Uint8Array {
  const input = core.beginWith(args);
  // The tape is encrypted where it lies.
  input.release();
  return sealInput(core, input, key, ARGS_VERSION);
}

/** Empty if the bytes were altered or moved, or their key is not in the ring. */
export function unseal(core: Core, key: string, version: number, sealed: Uint8Array): Uint8Array {
  return core.call(Operation.Open, core.begin().putBytes(sealed).put(key).putNumber(version)).inPlace().slice();
}
