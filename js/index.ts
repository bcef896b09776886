import { createGateOn } from "./gate.js";
import { node } from "./platform/node.js";
import type { Gate, GateOptions } from "./types.js";

export * from "./exports.js";

export function createGate(options: GateOptions): Promise<Gate> {
  return createGateOn(node, options);
}
