import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GateError } from "../../index.js";
import type { Awaitable, Store } from "../store.js";
import { openDatabase } from "./database.js";
import { storeOn, Tables } from "./tables.js";

const LOCK_TIMEOUT_MS = 10_000;

function isBusy(error: unknown): boolean {
  return String((error as { code?: unknown }).code).startsWith("SQLITE_BUSY");
}

/**
 * Keeps requests and the audit in a SQLite file that any number of local processes can share.
 * @example
 * const gate = await createGate({ policy, store: sqliteStore("gate.db"), secret });
 */
export function sqliteStore(path: string): Store {
  if (typeof path !== "string" || path === "" || path === ":memory:") {
    throw new GateError(
      "invalid_option",
      "sqliteStore needs the path of a file; for a volatile store use memoryStore()",
    );
  }
  const file = resolve(path);
  let open: ReturnType<typeof openDatabase> | undefined;
  const connect = () => (open ??= openDatabase(file));

  /** Waits for another process's lock without holding up the event loop. */
  function use<T>(work: (tables: Tables) => T, giveUpAt?: number): Awaitable<T> {
    try {
      return work(new Tables(connect()));
    } catch (error) {
      const deadline = giveUpAt ?? performance.now() + LOCK_TIMEOUT_MS;
      if (!isBusy(error) || performance.now() > deadline) throw error;
      return sleep(1 + Math.random() * 10).then(() => use(work, deadline));
    }
  }

  try {
    connect();
  } catch (cause) {
    if (!isBusy(cause))
      throw new GateError("store_failed", `cannot open ${file}: ${(cause as Error).message}`, { cause });
  }

  return storeOn(use, () => {
    open?.close();
    open = undefined;
  });
}
