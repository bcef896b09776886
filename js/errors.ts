// Making and reading errors. `GateError` has a file of its own, so that every entry point can share the one class.

import { GateError } from "./gate-error.js";

export { GateError };

export function misuse(message: string): GateError {
  return new GateError("invalid_option", message);
}

export function storeFailed(cause: unknown): GateError {
  return cause instanceof GateError
    ? cause
    : new GateError("store_failed", `the store failed: ${describe(cause)}`, { cause });
}

/** Does some work on the store, whose failure becomes a `GateError`. */
export async function onStore<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw storeFailed(error);
  }
}

export async function* fromStore<T>(read: () => Iterable<T> | AsyncIterable<T>): AsyncGenerator<T> {
  try {
    yield* read();
  } catch (error) {
    throw storeFailed(error);
  }
}

/** An error's name and code. Its message is left out of the audit, since it could quote a secret. */
export function errorKind(thrown: unknown): string {
  try {
    const { name, code } = thrown as { name?: unknown; code?: unknown };
    const words = [name, code].filter(
      (word) => /^(string|number)$/.test(typeof word) && /^\w{1,60}$/.test(String(word)),
    );
    return words.join(" ") || typeof thrown;
  } catch {
    return typeof thrown;
  }
}

export function describe(thrown: unknown): string {
  return thrown instanceof Error
    ? thrown.message || thrown.name
    : typeof thrown === "string"
      ? thrown
      : "an error was thrown";
}
