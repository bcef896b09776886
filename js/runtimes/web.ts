// The main entry for browsers.

import { createGate as createOn, type Gate, type GateOptions, type Host } from "../slim.js";

export * from "../slim.js";

// Spelt out, so that a bundler finds the files.
const URLS = {
  core: () => new URL("./core.wasm", import.meta.url),
  review: () => new URL("./review.wasm", import.meta.url),
  shell: () => new URL("./shell.wasm", import.meta.url),
  sql: () => new URL("./sql.wasm", import.meta.url),
};

const host: Host = { wasm: (name) => fetch(URLS[name]()) };

export const createGate = (options: GateOptions): Promise<Gate> => createOn(options, host);
