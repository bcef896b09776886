// The gate without a loader. Each host's main entry adds its own.

import { assemble } from "./gate/gate.js";
import type { Gate, GateOptions } from "./types.js";
import { type Host, platformOf } from "./wasm/platform.js";

export type * from "../generated/policy.js";
export type { Classification, Edited, Filter, Receipt } from "../generated/protocol.js";
export type * from "../generated/review-model.js";
export type * from "./audit/types.js";
export { GateError, type StoppedRedirect } from "./gate-error.js";
export type * from "./outcomes.js";
export { memoryStore } from "./stores/memory/index.js";
export type * from "./stores/store.js";
export type * from "./types.js";
export type { Host, ModuleName } from "./wasm/platform.js";

/**
 * Makes a gate where the main entry cannot find its wasm modules by itself.
 * @example
 * const gate = await createGate({ policy, store }, { wasm: (name) => fetch(`/assets/${name}.wasm`) });
 */
export async function createGate(options: GateOptions, host: Host): Promise<Gate> {
  return (await assemble(platformOf(host), options)).gate;
}
