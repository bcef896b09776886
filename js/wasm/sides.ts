// The parts of the core that most gates never need. `src/wasm_side.rs` is the other side.

import { describe, GateError } from "../errors.js";
import type { Platform } from "./core.js";

interface Exports {
  memory: WebAssembly.Memory;
  input(length: number): number;
  answer(): number;
}

/** A wasm module that is loaded on demand, and made anew after a trap. */
export class Side {
  private module: WebAssembly.Module | undefined;
  private exports: Exports | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly name: "review" | "shell" | "sql",
  ) {}

  async load(): Promise<void> {
    this.module ??= await this.platform.wasm(this.name);
  }

  /** Gives a view that is valid until the next call. `letter` goes before the input. */
  call(input: Uint8Array, letter = ""): Uint8Array {
    const exports =
      this.exports ?? (new WebAssembly.Instance(this.module as WebAssembly.Module).exports as unknown as Exports);
    this.exports = undefined;
    const start = exports.input(letter.length + input.length) >>> 0;
    const space = new Uint8Array(exports.memory.buffer, start);
    space[0] = letter.charCodeAt(0);
    space.set(input, letter.length);
    const [at, { buffer }] = [exports.answer() >>> 0, exports.memory];
    this.exports = exports;
    return new Uint8Array(buffer, at + 4, new DataView(buffer).getUint32(at, true));
  }

  /** Has the review module write a summary, or a review that is masked or revealed. */
  async draw<T>(letter: "s" | "m" | "r", dossier: Uint8Array): Promise<T> {
    await this.load();
    try {
      return JSON.parse(new TextDecoder().decode(this.call(dossier, letter).subarray(1)));
    } catch (cause) {
      throw new GateError("core_failed", `the review could not be built: ${describe(cause)}`, { cause });
    }
  }
}
