import { createGateOn } from "./gate.js";
import { node } from "./platform/node.js";
import type { Gate, GateOptions } from "./types.js";

export type * from "../generated/policy.js";
export type * from "../generated/review-model.js";
export { type ErrorCode, GateError, type StoppedRedirect } from "./errors.js";
export { memoryStore } from "./stores/memory.js";
export type * from "./stores/store.js";
export type * from "./types.js";

export function createGate(options: GateOptions): Promise<Gate> {
  return createGateOn(node, options);
}
