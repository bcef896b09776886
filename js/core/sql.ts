import { bind } from "../../generated/sql.js";

/** The SQL inspector, which is a wasm module of its own. The core calls it while it classifies. */
export class SqlInspector {
  module: WebAssembly.Module | undefined;
  private wasm: ReturnType<typeof bind> | undefined;

  /** Gives why `text` needs confirmation, if it does. It must not throw, which would stop the core too. */
  inspect(dialect: string, text: string): string | undefined {
    try {
      if (!this.wasm) {
        this.wasm = bind();
        this.wasm.initSync({ module: this.module as WebAssembly.Module });
      }
      return this.wasm.inspect(dialect, text);
    } catch {
      this.wasm = undefined;
      return "the SQL could not be inspected";
    }
  }
}
