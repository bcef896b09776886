-- Every statement of the SQLite store, for Node, Durable Objects and Python. A line `-- NAME:` begins each.
-- There is one writer at a time, so one chain costs nothing and orders every entry.

-- createRows:
-- A commit costs by the pages that it changes, so small arguments lie in their row, and few columns have an index.
-- `due` is when pruning next looks at a row. `pending` is its place in that list.
CREATE TABLE confirmgate_rows (
  key TEXT PRIMARY KEY, version INTEGER NOT NULL, due INTEGER NOT NULL, keep_until INTEGER NOT NULL,
  args_until INTEGER NOT NULL, pending INTEGER, started INTEGER NOT NULL, target TEXT, value BLOB NOT NULL, args BLOB
) STRICT, WITHOUT ROWID;
CREATE INDEX confirmgate_rows_pending ON confirmgate_rows (pending) WHERE pending IS NOT NULL;
CREATE INDEX confirmgate_rows_due ON confirmgate_rows (due);
CREATE TABLE confirmgate_args (key TEXT NOT NULL, offset INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (key, offset)) STRICT;

-- createOthers:
CREATE TABLE confirmgate_format (version INTEGER NOT NULL) STRICT;
INSERT INTO confirmgate_format VALUES (2);
CREATE TABLE confirmgate_audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
CREATE TABLE confirmgate_chains (name TEXT PRIMARY KEY, head BLOB NOT NULL, checkpoint BLOB) STRICT, WITHOUT ROWID;

-- leaveFormat1:
DROP INDEX confirmgate_rows_pending;
ALTER TABLE confirmgate_rows RENAME TO confirmgate_old_rows;
ALTER TABLE confirmgate_args RENAME TO confirmgate_old_args;

-- fillFromFormat1:
-- Format 1 did not mark started rows, but its audit tells them.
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

-- settings:
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -2000

-- hasSchema:
SELECT 1 FROM sqlite_schema WHERE name = 'confirmgate_format'

-- format:
SELECT version FROM confirmgate_format

-- row:
SELECT version, value, args, target FROM confirmgate_rows WHERE key = ?

-- state:
SELECT version, length(args) FROM confirmgate_rows WHERE key = ?

-- insertRow:
-- key, due, keep until, args until, place if pending, is started, target, value, args
INSERT INTO confirmgate_rows VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?)

-- updateRow:
-- keep until, args until, is pending, place, is started, target, value, args until, key
UPDATE confirmgate_rows SET version = version + 1, keep_until = ?, args_until = ?,
  pending = iif(?, coalesce(pending, ?), NULL), started = ?, target = ?, value = ?, args = iif(?, args, NULL) WHERE key = ?

-- parts:
SELECT value FROM confirmgate_args WHERE key = ? ORDER BY offset

-- insertPart:
INSERT INTO confirmgate_args VALUES (?, ?, ?)

-- dropParts:
DELETE FROM confirmgate_args WHERE key = ?

-- pending:
SELECT key FROM confirmgate_rows WHERE pending IS NOT NULL ORDER BY pending

-- started:
SELECT key FROM confirmgate_rows WHERE started ORDER BY keep_until

-- due:
SELECT key FROM confirmgate_rows WHERE due <= ? ORDER BY due LIMIT ?

-- pruneParts:
-- This and the next two take the time, and the due keys as JSON.
WITH given(now, keys) AS (VALUES (?, ?)) DELETE FROM confirmgate_args WHERE key IN
  (SELECT r.key FROM given, json_each(keys) AS due JOIN confirmgate_rows AS r ON r.key = due.value WHERE min(args_until, keep_until) <= now)

-- pruneRows:
DELETE FROM confirmgate_rows WHERE keep_until <= ? AND key IN (SELECT value FROM json_each(?))

-- postpone:
-- A started row is kept long only if it never finishes, so pruning looks at it again in an hour.
UPDATE confirmgate_rows SET args = iif(args_until > now, args, NULL),
  due = min(iif(args_until > now, args_until, keep_until), keep_until, iif(started, now + 3600000, keep_until))
FROM (SELECT ? AS now) WHERE key IN (SELECT value FROM json_each(?))

-- chain:
SELECT head, checkpoint FROM confirmgate_chains WHERE name = 'main'

-- setHead:
INSERT INTO confirmgate_chains VALUES ('main', ?, NULL) ON CONFLICT DO UPDATE SET head = excluded.head

-- setCheckpoint:
UPDATE confirmgate_chains SET checkpoint = ? WHERE name = 'main'

-- insertEntry:
INSERT INTO confirmgate_audit VALUES (?, ?, ?)

-- entries:
SELECT seq, at, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?

-- ends:
SELECT (SELECT min(seq) FROM confirmgate_audit), (SELECT max(seq) FROM confirmgate_audit)

-- search:
-- The pattern is a quick first test. A Durable Object takes only a short one.
SELECT seq, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? AND entry LIKE ? ESCAPE '\' AND instr(lower(entry), ?)
ORDER BY seq DESC LIMIT ?

-- cutEntries:
DELETE FROM confirmgate_audit WHERE seq <= ?
