import { GateError } from "../errors.js";

const DEEPEST = 64;

function check(policy: unknown, path: string, level: number): void {
  const refuse = (problem: string) => new GateError("invalid_policy", `${path}: ${problem}`);
  if (level > DEEPEST) throw refuse("nested too deeply, or a cycle");
  const kind = Object.prototype.toString.call(policy).slice(8, -1);
  if (kind === "Object" || kind === "Array") {
    for (const [key, value] of Object.entries(policy as object))
      check(value, kind === "Array" ? `${path}[${key}]` : `${path}.${key}`, level + 1);
  } else if (kind === "Number" && !Number.isFinite(policy)) throw refuse(`expected a finite number, not ${policy}`);
  else if (!/^(String|Number|Boolean|Null|Undefined)$/.test(kind)) throw refuse(`expected JSON data, not a ${kind}`);
}

/** `undefined` becomes `null`, so that an unset variable cannot drop a condition unnoticed. */
export function policyJson(policy: unknown): string {
  check(policy, "policy", 0);
  return JSON.stringify(policy, (_, value) => value ?? null);
}
