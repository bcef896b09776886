import type { Gate } from "../index.js";

/** Refuses what parsing would change: a repeated key, or an integer that a double cannot hold. */
export function checkJsonText(gate: Gate, argsJson: string): void {
  const { rule, reason } = gate.classify({ tool: "a whole message", argsJson });
  if (rule === "invalid_action" || rule === "too_large") throw new Error(reason);
}
