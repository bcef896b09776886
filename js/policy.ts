import { GateError } from "./errors.js";

const DEEPEST = 64;

/** A private copy, so that the core restarts after a trap with the policy that it first had. */
export function copyPolicy(policy: unknown, path = "policy", level = 0): unknown {
  const refuse = (problem: string) => new GateError("invalid_policy", `${path}: ${problem}`);
  if (level > DEEPEST) throw refuse("nested too deeply, or a cycle");
  if (Array.isArray(policy))
    return Array.from(policy, (item, index) => copyPolicy(item, `${path}[${index}]`, level + 1));
  const kind = Object.prototype.toString.call(policy).slice(8, -1);
  if (kind === "Object") {
    return new Map(
      Object.entries(policy as object).map(([key, value]) => [key, copyPolicy(value, `${path}.${key}`, level + 1)]),
    );
  }
  if (kind === "Number" && !Number.isFinite(policy)) throw refuse(`expected a finite number, not ${policy}`);
  if (!/^(String|Number|Boolean|Null|Undefined)$/.test(kind)) throw refuse(`expected JSON data, not a ${kind}`);
  return policy;
}
