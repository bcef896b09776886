// Checks on what callers pass. Every call honours an option or throws: a misspelt `dryRun` must not run the action.

import { FILTER, type Filter, RUN_OPTIONS } from "../../generated/protocol.js";
import { GateError, misuse } from "../errors.js";
import type { CallOptions, GateOptions } from "../types.js";

const isText = (value: unknown) => typeof value === "string" && value.isWellFormed();

/** By the name that an error gives it, each kind of value that an option can take. */
const KINDS = {
  string: isText,
  boolean: (value: unknown) => typeof value === "boolean",
  function: (value: unknown) => typeof value === "function",
  object: (value: unknown) => typeof value === "object" && value !== null,
  array: (value: unknown) => Array.isArray(value) && [...value].every(isText),
  integer: (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0,
  number: (value: unknown) => typeof value === "number" && value >= 0,
  "Standard Schema": (value: unknown) => typeof Object(value)["~standard"]?.validate === "function",
  outcome: (value: unknown) => value === "failed" || value === "unknown" || typeof value === "function",
  clock: (value: unknown) => value === "store" || typeof value === "function",
  value: () => true,
};

/** The options of a call, each with its kind. */
export type OptionKinds = Record<string, keyof typeof KINDS>;

// A spread would be minified into one literal with duplicate keys, of which bundlers warn.
const CALL_OPTIONS: OptionKinds = Object.assign<OptionKinds, OptionKinds, OptionKinds>({}, RUN_OPTIONS, {
  // These may come from a model. A bad token is blocked like any other, and a bad purpose is left out.
  token: "value",
  purpose: "value",
  ifThrown: "outcome",
  signal: "object",
  ask: "function",
  schema: "Standard Schema",
  editSchema: "Standard Schema",
});

const GATE_OPTIONS: OptionKinds = {
  policy: "object",
  store: "object",
  secret: "value",
  clock: "clock",
  notify: "function",
  ask: "function",
};

/** Gives a copy of the options that are set, so that they cannot change afterwards. */
export function checkOptions<Options extends object>(options: Options | undefined, kinds: OptionKinds): Options {
  const copy: Record<string, unknown> = {};
  if (options === undefined) return copy as Options;
  if (!KINDS.object(options)) throw misuse("options must be an object");
  for (const name in options) {
    if (!Object.hasOwn(kinds, name))
      throw misuse(`${JSON.stringify(name)} is not an option; the options are ${Object.keys(kinds).join(", ")}`);
  }
  // The getters of a class are not among an object's keys.
  const isPlain = Object.getPrototypeOf(options) === Object.prototype;
  for (const name in isPlain ? options : kinds) {
    const value: unknown = Reflect.get(options, name);
    const kind = kinds[name] ?? "value";
    if (value === undefined) continue;
    if (!KINDS[kind](value)) throw misuse(`${name} must be a valid ${kind === "array" ? "list of strings" : kind}`);
    copy[name] = value;
  }
  return copy as Options;
}

export function checkCallOptions<Options extends CallOptions>(options: Options | undefined): Options {
  const copy = checkOptions(options, CALL_OPTIONS);
  const { token, purpose } = copy;
  if (token !== undefined) copy.token = typeof token === "string" ? token.slice(0, 1024) : "";
  if (purpose !== undefined) copy.purpose = typeof purpose === "string" ? purpose.slice(0, 4096) : undefined;
  return copy;
}

/** Splits the options of a list into its filter and the rest. */
export function checkListOptions<Options extends Filter>(
  options: Options | undefined,
  more: OptionKinds = {},
): { filter: Filter; rest: Options } {
  const rest = checkOptions(options, { ...FILTER, ...more });
  // An id that went missing must not widen a list to everyone's rows.
  const unset = Object.keys(FILTER).find((name) => options && name in options && !(name in rest));
  if (unset) throw misuse(`${unset} is undefined; leave it out to list everything`);
  return { filter: Object.fromEntries(Object.entries(rest).filter(([name]) => name in FILTER)), rest };
}

export function checkGateOptions(options: GateOptions): void {
  const { policy, store } = checkOptions(options, GATE_OPTIONS);
  if (!policy) throw new GateError("invalid_policy", "policy is required");
  if (typeof store?.commit !== "function")
    throw misuse(
      'store is required: memoryStore(), or a durable one such as sqliteStore(path) from "confirmgate/sqlite"',
    );
  if (typeof store.oldest !== "function")
    throw misuse("this store was written for an earlier version of confirmgate; CHANGELOG.md says how to upgrade it");
}

export function checkText(name: string, value: unknown): string {
  if (!isText(value)) throw misuse(`${name} must be a valid string`);
  return value as string;
}

const fold = (name: string) => name.toLowerCase().replace(/[-_]/g, "");
const FOLDED_CALL_OPTIONS = new Set(Object.keys(CALL_OPTIONS).map(fold));
/** Frameworks have fields of these names too, with other kinds of value. */
const AMBIGUOUS = ["schema", "secrets"];

/** Frameworks pass their own second argument to a tool. Near misses stay, to be reported. */
export function ownCallOptions(given: unknown): CallOptions {
  const entries = typeof given === "object" && given !== null ? Object.entries(given) : [];
  const isOwn = ([name, value]: [string, unknown]) =>
    AMBIGUOUS.includes(name) ? KINDS[CALL_OPTIONS[name] ?? "value"](value) : FOLDED_CALL_OPTIONS.has(fold(name));
  return Object.fromEntries(entries.filter((entry) => entry[1] !== undefined && isOwn(entry)));
}

/** One call's options over those of its tool. They can add a secret or raise the floor, but take neither away. */
export function mergeCallOptions(fixed: CallOptions, own: CallOptions): CallOptions {
  const merged = { ...fixed, ...own };
  if (fixed.secrets && own.secrets) merged.secrets = [...fixed.secrets, ...own.secrets];
  if (fixed.floor?.lane === "deny") merged.floor = fixed.floor;
  return merged;
}
