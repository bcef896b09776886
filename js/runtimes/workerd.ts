// The main entry for Workers, which compile wasm only at deployment.

import { createGate as createOn, type Gate, type GateOptions, type Host } from "../slim.js";

export * from "../slim.js";

const MODULES = {
  core: () => import("./core.wasm"),
  review: () => import("./review.wasm"),
  shell: () => import("./shell.wasm"),
  sql: () => import("./sql.wasm"),
};

const host: Host = { wasm: async (name) => (await MODULES[name]()).default };

export const createGate = (options: GateOptions): Promise<Gate> => createOn(options, host);
