// What to say about a value that JSON would silently change, or that is past a limit.

import { errorKind, GateError } from "../errors.js";

export interface Limits {
  bytes: number;
  depth: number;
}

/** Thrown up through a copy, gathering the path as it goes. */
export class InvalidValue {
  readonly path: (string | number)[] = [];
  readonly ancestors: object[] = [];

  constructor(
    readonly problem: string,
    readonly limit?: keyof Limits,
  ) {}
}

const ADVICE = new Map([
  ["bigint", "is a BigInt; pass a string"],
  ["function", "is a function; pass data"],
  ["symbol", "is a symbol; pass a string"],
  ["undefined", "is undefined; pass null"],
  ["Date", "is a Date; pass date.toISOString()"],
  ["Map", "is a Map; pass Object.fromEntries(map)"],
  ["Set", "is a Set; pass an array"],
  ["URL", "is a URL; pass url.href"],
]);

export function notJson(value: unknown): InvalidValue {
  if (typeof value === "number") return new InvalidValue(`is ${value}; pass a finite number or null`);
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer)
    return new InvalidValue("is binary data; pass a base64 string");
  const kind = typeof value === "object" ? String(value?.constructor?.name).slice(0, 60) : typeof value;
  return new InvalidValue(ADVICE.get(kind) ?? `is an instance of ${kind}; pass a plain object`);
}

function asInvalidValue(thrown: unknown): InvalidValue {
  if (thrown instanceof GateError) throw thrown;
  return thrown instanceof InvalidValue ? thrown : new InvalidValue(`could not be read (${errorKind(thrown)})`);
}

export function within(thrown: unknown, container: object, step: string | number): InvalidValue {
  const invalid = asInvalidValue(thrown);
  invalid.path.unshift(step);
  invalid.ancestors.unshift(container);
  return invalid;
}

export function formatPath(steps: readonly PropertyKey[]): string {
  const format = (step: PropertyKey) => {
    if (typeof step === "number") return `[${step}]`;
    const key = String(step);
    return /^[\w-]{1,60}$/.test(key) ? `.${key}` : `[${JSON.stringify(key.slice(0, 60))}]`;
  };
  return `args${steps.map(format).join("")}`;
}

export function tooManyBytes(what: string, limits: Limits): GateError {
  return new GateError("too_large", `${what} is larger than the limit of ${limits.bytes} bytes`);
}

export function explain(thrown: unknown, limits: Limits): GateError {
  const { path, ancestors, problem, limit } = asInvalidValue(thrown);
  const loop = ancestors.findIndex((ancestor, index) => ancestors.indexOf(ancestor) < index);
  if (loop >= 0) return new GateError("invalid_action", `${formatPath(path.slice(0, loop))} is a cycle; pass a tree`);
  if (limit === "bytes") return tooManyBytes("args", limits);
  if (limit === "depth")
    return new GateError("too_large", `args is nested deeper than the limit of ${limits.depth} levels`);
  return new GateError("invalid_action", `${formatPath(path)} ${problem}`);
}
