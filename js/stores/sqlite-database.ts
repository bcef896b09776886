import { closeSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";

export type Database = BetterSqlite.Database;

const FORMAT = 1;

const SCHEMA = `
  CREATE TABLE confirmgate_format (version INTEGER NOT NULL) STRICT;
  INSERT INTO confirmgate_format VALUES (${FORMAT});
  CREATE TABLE confirmgate_rows (
    key TEXT PRIMARY KEY, version INTEGER NOT NULL, keep_until INTEGER NOT NULL,
    pending INTEGER NOT NULL, value BLOB NOT NULL
  ) STRICT;
  CREATE INDEX confirmgate_rows_pending ON confirmgate_rows (pending) WHERE pending = 1;
  CREATE INDEX confirmgate_rows_keep_until ON confirmgate_rows (keep_until);
  CREATE TABLE confirmgate_args (
    key TEXT NOT NULL, offset INTEGER NOT NULL, keep_until INTEGER NOT NULL,
    value BLOB NOT NULL, PRIMARY KEY (key, offset)
  ) STRICT;
  CREATE INDEX confirmgate_args_keep_until ON confirmgate_args (keep_until);
  CREATE TABLE confirmgate_audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
  CREATE TABLE confirmgate_chains (name TEXT PRIMARY KEY, head BLOB NOT NULL, checkpoint BLOB) STRICT, WITHOUT ROWID;
`;

function loadDriver(): typeof BetterSqlite {
  try {
    const driver: typeof BetterSqlite = createRequire(import.meta.url)("better-sqlite3");
    // The native part loads with the first database.
    new driver(":memory:").close();
    return driver;
  } catch (cause) {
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

function storedFormat(db: Database): unknown {
  const exists = db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'confirmgate_format'").get();
  return exists && db.prepare("SELECT version FROM confirmgate_format").pluck().get();
}

export function openDatabase(path: string): Database {
  const Driver = loadDriver();
  createPrivately(path);
  // SQLite waits for a lock by blocking the thread, so most of the waiting is left to the caller.
  const db = new Driver(path, { timeout: 5 });
  try {
    const format = storedFormat(db) ?? FORMAT;
    if (format !== FORMAT)
      throw new Error(`it has format ${format} and this version reads ${FORMAT}; upgrade confirmgate`);
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -2000");
    if (!storedFormat(db)) db.transaction(() => storedFormat(db) ?? db.exec(SCHEMA)).immediate();
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
