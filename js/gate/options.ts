// Checks on what callers pass. A misspelt `dryRun` must not run the action.

import { GateError, misuse } from "../errors.js";
import type { CallOptions, GateOptions } from "../types.js";

const CALL_OPTIONS = new Map([
  ["token", "string"],
  ["scope", "string"],
  ["callId", "string"],
  ["requester", "string"],
  ["purpose", "string"],
  ["secrets", "list of strings"],
  ["ifThrown", "outcome"],
  ["dryRun", "boolean"],
  ["signal", "object"],
  ["ask", "function"],
  ["schema", "Standard Schema"],
  ["editSchema", "Standard Schema"],
  ["editable", "boolean"],
  ["mayBeRetry", "boolean"],
  ["floor", "{ lane, reason }"],
]);

const GATE_OPTIONS = new Map([
  ["policy", "object"],
  ["store", "object"],
  ["secret", "secret"],
  ["clock", "clock"],
  ["notify", "function"],
  ["ask", "function"],
]);

function fits(value: unknown, type: string): boolean {
  if (type === "Standard Schema") return typeof Object(value)["~standard"]?.validate === "function";
  if (type === "{ lane, reason }")
    return /^(confirm|deny)$/.test(Object(value).lane) && fits(Object(value).reason, "string");
  if (type === "list of strings") return Array.isArray(value) && [...value].every((item) => fits(item, "string"));
  if (type === "outcome") return value === "failed" || value === "unknown" || typeof value === "function";
  if (type === "clock") return value === "store" || typeof value === "function";
  if (typeof value === "string" && !value.isWellFormed()) return false;
  return type === "secret" || (typeof value === type && value !== null);
}

function check(options: unknown, types: Map<string, string>): void {
  if (typeof options !== "object" || options === null) throw misuse("options must be an object");
  for (const name in options) {
    const type = types.get(name);
    if (!type)
      throw misuse(`${JSON.stringify(name)} is not an option; the options are ${[...types.keys()].join(", ")}`);
    const value = options[name as keyof object];
    // These may come from a model. A bad token is blocked like any other, and a bad purpose is left out.
    if (value !== undefined && name !== "token" && name !== "purpose" && !fits(value, type))
      throw misuse(`${name} must be a valid ${type}`);
  }
}

export function checkCallOptions(options: unknown): void {
  check(options, CALL_OPTIONS);
}

export function checkGateOptions(options: GateOptions): void {
  check(options, GATE_OPTIONS);
  if (!options.policy) throw new GateError("invalid_policy", "policy is required");
  if (typeof options.store?.commit !== "function")
    throw misuse(
      'store is required: memoryStore(), or a durable one such as sqliteStore(path) from "confirmgate/sqlite"',
    );
}

export function checkText(name: string, value: unknown): string {
  if (!fits(value, "string")) throw misuse(`${name} must be a valid string`);
  return value as string;
}

const fold = (name: string) => name.toLowerCase().replace(/[-_]/g, "");
const FOLDED_CALL_OPTIONS = new Set([...CALL_OPTIONS.keys()].filter((name) => !/schema|secrets/i.test(name)).map(fold));

/** Frameworks pass their own second argument to a tool. Near misses stay, to be reported. */
export function ownCallOptions(given: unknown): CallOptions {
  const entries = typeof given === "object" && given !== null ? Object.entries(given) : [];
  return Object.fromEntries(
    entries.filter(([name, value]) => value !== undefined && FOLDED_CALL_OPTIONS.has(fold(name))),
  );
}
