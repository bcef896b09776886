import { createGateOn } from "./gate.js";
import { web } from "./platform/web.js";
import type { Gate, GateOptions } from "./types.js";

export * from "./exports.js";

export function createGate(options: GateOptions): Promise<Gate> {
  return createGateOn(web, options);
}
