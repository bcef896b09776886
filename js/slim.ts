// The gate without a loader. Each host's main entry adds its own.

import { assemble } from "./gate/gate.js";
import type { Gate, GateOptions } from "./types.js";
import { type Host, platformOf } from "./wasm/platform.js";

export type * from "../generated/policy.js";
export type * from "../generated/review-model.js";
export { type ErrorCode, GateError, type StoppedRedirect } from "./errors.js";
export { memoryStore } from "./stores/memory/index.js";
export type * from "./stores/store.js";
export type * from "./types.js";
export type { ModuleName } from "./wasm/core.js";
export type { Host };

export async function createGate(options: GateOptions, host: Host): Promise<Gate> {
  return (await assemble(platformOf(host), options)).gate;
}
