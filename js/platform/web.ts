import type { Platform } from "../core/core.js";

// Spelt out, so that a bundler finds the files.
const URLS = {
  core: () => new URL("./core.wasm", import.meta.url),
  sql: () => new URL("./sql.wasm", import.meta.url),
  review: () => new URL("./review.wasm", import.meta.url),
};

const modules: Record<string, WebAssembly.Module | undefined> = {};

export const web: Platform = {
  async wasm(name) {
    modules[name] ??= await WebAssembly.compileStreaming(fetch(URLS[name]()));
    return modules[name];
  },
};
