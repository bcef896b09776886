import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GateError } from "../index.js";
import { openDatabase } from "./sqlite-database.js";
import { prepare, type Statements } from "./sqlite-statements.js";
import type { Awaitable, Store } from "./store.js";

const LOCK_PATIENCE_MS = 10_000;

function isBusy(error: unknown): boolean {
  return String((error as { code?: unknown }).code).startsWith("SQLITE_BUSY");
}

/** Keeps requests and the audit in a SQLite file that any number of local processes can share. */
export function sqliteStore(path: string): Store {
  if (typeof path !== "string" || path === "" || path === ":memory:") {
    throw new GateError(
      "invalid_option",
      "sqliteStore needs the path of a file; for a volatile store use memoryStore()",
    );
  }
  const file = resolve(path);
  let open: Statements | undefined;
  const connect = () => (open ??= prepare(openDatabase(file)));

  /** Waits for another process's lock without holding up the event loop. */
  function use<T>(work: (sql: Statements) => T, giveUpAt?: number): Awaitable<T> {
    try {
      return work(connect());
    } catch (error) {
      const deadline = giveUpAt ?? performance.now() + LOCK_PATIENCE_MS;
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

  return {
    load: (keys, withArgs) =>
      use((sql) => (withArgs ? sql.loadWithArgs(keys) : keys.map((key) => sql.rows.load(key, false)))),
    commit: (commit) => use((sql) => sql.commit(commit)),
    recent: (search) => use((sql) => sql.audit.recent(search)),
    prune: (now, cut) => use((sql) => sql.prune(now, cut)),

    async *list(list) {
      yield* await use((sql) => sql.rows.list(list));
    },

    async *entries() {
      const last = await use((sql) => sql.audit.last());
      // By pages, since an open cursor would stop this connection from writing meanwhile.
      for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined; ) {
        const from: number = after;
        const page = await use((sql) => sql.audit.page(from, last));
        for (const { entry } of page) yield entry;
        after = page.at(-1)?.seq;
      }
    },

    chains: () => use((sql) => sql.audit.chains()),

    close() {
      open?.db.close();
      open = undefined;
    },
  };
}
