import { bind as bindReview } from "../../generated/review.js";
import { bind as bindSql } from "../../generated/sql.js";
import { describe, GateError } from "../errors.js";
import type { Platform } from "./core.js";

type Bound = { initSync(input: { module: WebAssembly.Module }): unknown };

/** A wasm module with no state, which is loaded on demand and made anew after a trap. */
class Lazy<Exports extends Bound> {
  private module: WebAssembly.Module | undefined;
  private exports: Exports | undefined;

  constructor(
    private readonly bind: () => Exports,
    private readonly fetch: () => ReturnType<Platform["wasm"]>,
  ) {}

  async load(): Promise<void> {
    this.module ??= await this.fetch();
  }

  call<T>(work: (exports: Exports) => T, onTrap: (cause: unknown) => T): T {
    try {
      if (!this.exports) {
        this.exports = this.bind();
        this.exports.initSync({ module: this.module as WebAssembly.Module });
      }
      return work(this.exports);
    } catch (cause) {
      this.exports = undefined;
      return onTrap(cause);
    }
  }
}

/** The parts of the core that most gates never need. What the core itself calls here must not throw. */
export class Modules {
  readonly sql: Lazy<ReturnType<typeof bindSql>>;
  readonly review: Lazy<ReturnType<typeof bindReview>>;

  constructor(platform: Platform) {
    this.sql = new Lazy(bindSql, () => platform.wasm("sql"));
    this.review = new Lazy(bindReview, () => platform.wasm("review"));
  }

  /** Gives why `text` needs confirmation, if it does. */
  inspectSql(dialect: string, text: string): string | undefined {
    return this.sql.call(
      (wasm) => wasm.inspect(dialect, text),
      () => "the SQL could not be inspected",
    );
  }

  verify(key: string, message: Uint8Array, signature: Uint8Array): true | string {
    return this.review.call(
      (wasm) => wasm.verify(key, message, signature) ?? true,
      () => "the signature could not be checked",
    );
  }

  /** Gives the JSON that the review module writes. */
  async draw<T>(write: (wasm: ReturnType<typeof bindReview>) => string | undefined): Promise<T> {
    await this.review.load();
    return this.review.call(
      (wasm) => JSON.parse(write(wasm) ?? ""),
      (cause) => {
        throw new GateError("core_failed", `the review could not be built: ${describe(cause)}`, { cause });
      },
    );
  }
}
