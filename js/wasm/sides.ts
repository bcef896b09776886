// The parts of the core that most gates never need. Their inputs come from the core, and are not read here.

import type { SideModule } from "../../generated/protocol.js";
import { instantiating, LARGEST_KEPT_MEMORY, type Platform } from "./platform.js";

/** As in `src/bindings/raw.rs`. */
interface Exports {
  memory: WebAssembly.Memory;
  input(capacity: number): number;
  answer(length: number): bigint;
}

/** The shell parser links a clock and a source of random bytes, which nothing that the core calls reaches. */
function unusedImports(module: WebAssembly.Module): WebAssembly.Imports {
  const imports: Record<string, WebAssembly.ModuleImports> = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    imports[from] ??= {};
    imports[from][name] = () => {
      throw new Error(`it called ${name}`);
    };
  }
  return imports;
}

/** A wasm module that is loaded on demand, and made anew after a trap. */
export class Side {
  private module: WebAssembly.Module | undefined;
  private exports: Exports | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly name: SideModule,
  ) {}

  async load(): Promise<void> {
    this.module ??= await this.platform.wasm(this.name);
    this.exports ??= this.start();
  }

  private start(): Exports {
    const module = this.module as WebAssembly.Module;
    return instantiating(() => new WebAssembly.Instance(module, unusedImports(module)).exports as unknown as Exports);
  }

  /** Gives a view that is valid until the next call. */
  call(input: Uint8Array): Uint8Array {
    const exports = this.exports ?? this.start();
    this.exports = undefined;
    const start = exports.input(input.length) >>> 0;
    new Uint8Array(exports.memory.buffer).set(input, start);
    const place = BigInt.asUintN(64, exports.answer(input.length));
    const { buffer } = exports.memory;
    if (buffer.byteLength <= LARGEST_KEPT_MEMORY) this.exports = exports;
    return new Uint8Array(buffer, Number(place >> 32n), Number(BigInt.asUintN(32, place)));
  }
}
