import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Action, Blocked, CallOptions, Edited, Gate, Json, Pending } from "../../index.js";

/** Leave to execute once. The outcome is unknown until `finish` is called. */
export interface Grant {
  status: "granted";
  args: Json;
  edited: Edited | undefined;
  isRead: boolean;
  /** Pass what went wrong, if anything did. Only the first call counts. */
  finish(failure?: unknown, outcome?: CallOptions["ifThrown"]): Promise<void>;
}

/** `gate.run`, for an execution that is not one function call: a stream, or several rounds of messages. */
export function begin(
  gate: Gate,
  action: Action,
  options: CallOptions & { schema?: StandardSchemaV1 },
): Promise<Grant | Pending | Blocked> {
  // The gate reads `ifThrown` when the execution ends.
  const own = { ...options };
  return new Promise((resolve, reject) => {
    const running: Promise<unknown> = gate
      .run(
        action,
        (args, { edited, lane }) =>
          new Promise<void>((succeed, fail) => {
            const finish = async (failure?: unknown, outcome?: CallOptions["ifThrown"]) => {
              own.ifThrown ??= outcome ?? "failed";
              if (failure === undefined) succeed();
              else fail(failure);
              await running;
            };
            resolve({ status: "granted", args: args as Json, edited, isRead: lane === "read", finish });
          }),
        own,
      )
      .then((outcome) => resolve(outcome as Pending | Blocked), reject);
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
    await grant.finish(new DOMException("the stream was not read to its end", "AbortError"), "unknown");
  }
}
