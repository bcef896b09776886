import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Action, Blocked, CallOptions, DryRun, Edited, Gate, Json, Pending } from "../../index.js";
import { type Ending, endingOf } from "./options.js";

export type NotRun = Pending | Blocked | DryRun;

/** Permission to execute an action once. Its outcome is unknown until `finish` is called. */
export interface Grant {
  status: "granted";
  args: Json;
  edited: Edited | undefined;
  isRead: boolean;
  /** Records success, or else the error. `ending` takes the place of `ifThrown`. Only the first call counts. */
  finish(error?: unknown, ending?: Ending): Promise<void>;
}

/** An error that carries only a name, which is all that the audit keeps of one. */
export function namedError(name: string): Error {
  return Object.assign(new Error(name), { name });
}

/** `gate.run`, for an execution that is not one function call: a stream, or several rounds of messages. */
export function begin(
  gate: Gate,
  action: Action,
  options: CallOptions & { schema?: StandardSchemaV1 },
): Promise<Grant | NotRun> {
  let recorded: Ending | undefined;
  return new Promise((resolve, reject) => {
    const running: Promise<unknown> = gate
      .run(
        action,
        (args, { edited, lane }) =>
          new Promise<void>((succeed, fail) => {
            const finish = async (error?: unknown, ending?: Ending) => {
              if (error === undefined) succeed();
              else {
                recorded ??= ending ?? endingOf(options.ifThrown, error);
                fail(error);
              }
              await running;
            };
            resolve({ status: "granted", args: args as Json, edited, isRead: lane === "read", finish });
          }),
        { ...options, ifThrown: () => recorded ?? "unknown" },
      )
      .then((outcome) => resolve(outcome as NotRun), reject);
  });
}

/** Yields what `stream` does, and finishes the grant when it ends. */
export async function* finishing<Item>(grant: Grant, stream: () => AsyncIterable<Item>): AsyncGenerator<Item, unknown> {
  try {
    const returned = yield* stream();
    grant.finish();
    return returned;
  } catch (error) {
    grant.finish(error ?? new Error());
    throw error;
  } finally {
    // This counts only if the reader has stopped before the end.
    await grant.finish(namedError("AbortError"), "unknown");
  }
}
