// The main entry, as Node and Bun get it. `js/hosts/` has the others.

import { fileHost as host } from "./runtimes/file.js";
import { createGate as createOn, type Gate, type GateOptions } from "./slim.js";

export * from "./slim.js";

export const createGate = (options: GateOptions): Promise<Gate> => createOn(options, host);
