import type * as Crypto from "node:crypto";
import type * as Fs from "node:fs";
import { createRequire } from "node:module";
import type { Platform } from "../core/core.js";

// An `import` of these would load all of their lazy parts, which takes longer than the whole start-up.
const require = createRequire(import.meta.url);

const modules: Record<string, WebAssembly.Module | undefined> = {};

export const node: Platform = {
  wasm(name) {
    const { readFileSync } = require("node:fs") as typeof Fs;
    modules[name] ??= new WebAssembly.Module(readFileSync(new URL(`${name}.wasm`, import.meta.url)));
    return modules[name];
  },

  home: () => process.env.CONFIRMGATE_HOME || undefined,

  sha256() {
    let crypto: typeof Crypto | undefined;
    let hash: Crypto.Hash | undefined;
    const update = (bytes: Uint8Array) => {
      crypto ??= require("node:crypto") as typeof Crypto;
      hash ??= crypto.createHash("sha256");
      return hash.update(bytes);
    };
    return {
      update,
      finish(bytes) {
        const digest = update(bytes).digest("hex");
        hash = undefined;
        return digest;
      },
    };
  },
};
