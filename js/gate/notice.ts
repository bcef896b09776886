import type { Edited } from "../../generated/protocol.js";

/** Where only a tool's value reaches the model, that is where it can learn of an edit. */
export function withNotice<Value>(value: Value, edited: Edited | undefined): Value {
  if (!edited) return value;
  if (value === undefined) return edited.reason as Value;
  if (typeof value === "string") return `${value}\n\n${edited.reason}` as Value;
  const isPlain = value !== null && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? { ...value, confirmgate: edited.reason } : value;
}
