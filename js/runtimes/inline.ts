// The main entry for a server bundle, which leaves files behind, and for Deno, which would ask to read them.

import { createGate as createOn, type Gate, type GateOptions, type Host } from "../slim.js";
import { lent } from "./server.js";

export * from "../slim.js";

const MODULES = {
  core: () => import("./core.base64.js"),
  review: () => import("./review.base64.js"),
  shell: () => import("./shell.base64.js"),
  sql: () => import("./sql.base64.js"),
};

const host: Host = {
  ...lent,
  wasm: async (name) => process.getBuiltinModule("node:buffer").Buffer.from((await MODULES[name]()).default, "base64"),
};

export const createGate = (options: GateOptions): Promise<Gate> => createOn(options, host);
