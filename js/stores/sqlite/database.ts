import { closeSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";
import { type Connection, statement, storedFormat, upgrade, type Value } from "./schema.js";

type Database = BetterSqlite.Database;

function connect(path: string): Database {
  try {
    const Driver: typeof BetterSqlite = createRequire(import.meta.url)("better-sqlite3");
    // SQLite waits for a lock by blocking the thread, so most of the waiting is left to the caller.
    return new Driver(path, { timeout: 5 });
  } catch (cause) {
    // The native part loads with the first database.
    if ((cause as Error).name === "SqliteError") throw cause;
    throw new Error(
      "better-sqlite3 is not installed or not built; run `npm install better-sqlite3@12` with install scripts allowed",
      { cause },
    );
  }
}

/** SQLite gives its other files the same mode. */
function createPrivately(path: string): void {
  try {
    // Only a new file: closing one that this process already uses would drop its locks.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

function connectionTo(db: Database): Connection {
  const prepared = new Map<string, (values: Value[]) => unknown[]>();
  function prepare(sql: string): (values: Value[]) => unknown[] {
    const one = db.prepare(sql);
    const run = one.reader ? one.raw().all.bind(one) : (values: Value[]) => one.run(values) && [];
    prepared.set(sql, run);
    return run;
  }
  const { deferred, immediate } = db.transaction((work: () => unknown) => work());
  return {
    query: (sql, values) => (prepared.get(sql) ?? prepare(sql))(values) as never,
    script: (sql) => db.exec(sql),
    transaction: (work, writes) => (writes ? immediate : deferred)(work) as never,
  };
}

export function openDatabase(path: string): Connection & { close(): void } {
  createPrivately(path);
  const db = connect(path);
  try {
    const connection = connectionTo(db);
    // A file of a newer format is left as it is.
    storedFormat(connection);
    db.exec(statement("settings"));
    upgrade(connection);
    return { ...connection, close: () => db.close() };
  } catch (error) {
    db.close();
    throw error;
  }
}
