// Values that a schema can yield and JSON cannot hold. Their JSON form is what is shown and hashed, and the tool gets
// values that are rebuilt from exactly that.

import type { Json } from "../outcomes.js";

/** Gives nothing for a value that has no JSON form. */
export function jsonFormOf(value: unknown): unknown {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : value.toISOString();
  if (typeof value === "bigint" || value instanceof URL) return String(value);
  return value instanceof Set || value instanceof Map ? [...value] : undefined;
}

function rebuildList(items: Json[], shapes: unknown[]): unknown[] {
  // An approver's edit may have made the list longer.
  return items.map((item, index) => rebuild(item, shapes[Math.min(index, shapes.length - 1)]));
}

/** Gives `json` with a rich value wherever `shape` has one. Only the types are taken from `shape`. */
export function rebuild(json: Json, shape: unknown): unknown {
  if (typeof json === "string") {
    if (shape instanceof Date) return new Date(json);
    if (shape instanceof URL) return new URL(json);
    return typeof shape === "bigint" ? BigInt(json) : json;
  }
  if (typeof json !== "object" || json === null || typeof shape !== "object" || shape === null) return json;
  if (!Array.isArray(json)) {
    const members = Object.entries(json).map(([key, member]) => [key, rebuild(member, Reflect.get(shape, key))]);
    return Object.fromEntries(members);
  }
  if (shape instanceof Set) return new Set(rebuildList(json, [...shape]));
  if (shape instanceof Map) return new Map(rebuildList(json, [...shape]) as [unknown, unknown][]);
  return Array.isArray(shape) ? rebuildList(json, shape) : json;
}
