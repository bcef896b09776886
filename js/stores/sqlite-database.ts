import { closeSync, openSync } from "node:fs";
import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";
import { checkFormat } from "./common.js";

export type Database = BetterSqlite.Database;

const FORMAT = 2;

/**
 * A commit costs by the pages that it changes, so small arguments lie in their row, and few columns have an index.
 * `due` is when pruning next looks at a row. `pending` is its place in that list.
 */
const ROWS = `
  CREATE TABLE confirmgate_rows (
    key TEXT PRIMARY KEY, version INTEGER NOT NULL, due INTEGER NOT NULL, keep_until INTEGER NOT NULL,
    args_until INTEGER NOT NULL, pending INTEGER, started INTEGER NOT NULL, target TEXT, value BLOB NOT NULL, args BLOB
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX confirmgate_rows_pending ON confirmgate_rows (pending) WHERE pending IS NOT NULL;
  CREATE INDEX confirmgate_rows_due ON confirmgate_rows (due);
  CREATE TABLE confirmgate_args (key TEXT NOT NULL, offset INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (key, offset)) STRICT;
`;

const SCHEMA = `${ROWS}
  CREATE TABLE confirmgate_format (version INTEGER NOT NULL) STRICT;
  INSERT INTO confirmgate_format VALUES (${FORMAT});
  CREATE TABLE confirmgate_audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
  CREATE TABLE confirmgate_chains (name TEXT PRIMARY KEY, head BLOB NOT NULL, checkpoint BLOB) STRICT, WITHOUT ROWID;
`;

/** Format 1 did not mark started rows, but its audit tells them. */
const FROM_FORMAT_1 = `
  DROP INDEX confirmgate_rows_pending;
  ALTER TABLE confirmgate_rows RENAME TO confirmgate_old_rows;
  ALTER TABLE confirmgate_args RENAME TO confirmgate_old_args;
  ${ROWS}
  INSERT INTO confirmgate_args SELECT key, offset, value FROM confirmgate_old_args;
  INSERT INTO confirmgate_rows SELECT
    key, version, coalesce(args_until, keep_until), keep_until, coalesce(args_until, 0),
    iif(pending, place - (SELECT max(rowid) FROM confirmgate_old_rows), NULL), 0, NULL, value, iif(args_until, x'', NULL)
  FROM (SELECT rowid AS place, *, (SELECT keep_until FROM confirmgate_old_args WHERE key = old.key) AS args_until
    FROM confirmgate_old_rows AS old);
  UPDATE confirmgate_rows SET started = 1 WHERE key IN (
    SELECT entry ->> 'request' FROM confirmgate_audit WHERE json_valid(entry) AND entry ->> 'event' = 'started'
    EXCEPT SELECT entry ->> 'request' FROM confirmgate_audit WHERE json_valid(entry) AND entry ->> 'event' = 'finished');
  DROP TABLE confirmgate_old_rows;
  DROP TABLE confirmgate_old_args;
  UPDATE confirmgate_format SET version = 2;
`;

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

function storedFormat(db: Database): unknown {
  const exists = db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'confirmgate_format'").get();
  return exists && db.prepare("SELECT version FROM confirmgate_format").pluck().get();
}

/** Another process may have done it while this one waited for the lock. */
function upgrade(db: Database): void {
  const format = storedFormat(db);
  if (format === undefined) db.exec(SCHEMA);
  else if (format === 1) db.exec(FROM_FORMAT_1);
  else checkFormat(format, FORMAT);
}

export function openDatabase(path: string): Database {
  createPrivately(path);
  const db = connect(path);
  try {
    const format = storedFormat(db);
    if (format !== undefined && format !== 1) checkFormat(format, FORMAT);
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -2000");
    if (format !== FORMAT) db.transaction(upgrade).immediate(db);
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}
