// The main entry, as Node and Bun get it. `js/runtimes/` has the others.

import { fileHost as host } from "./runtimes/file.js";
import { createGate as createOn, type Gate, type GateOptions } from "./slim.js";

export * from "./slim.js";

/**
 * Makes a gate from a policy, a store and a secret.
 * @example
 * const gate = await createGate({ policy: { tools: { look: "read", pay: "confirm" } }, store: memoryStore() });
 */
export const createGate = (options: GateOptions): Promise<Gate> => createOn(options, host);
