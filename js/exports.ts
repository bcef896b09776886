// What the main entry has on every host.

export type * from "../generated/policy.js";
export type * from "../generated/review-model.js";
export { type ErrorCode, GateError, type StoppedRedirect } from "./errors.js";
export { memoryStore } from "./stores/memory.js";
export type * from "./stores/store.js";
export type * from "./types.js";
