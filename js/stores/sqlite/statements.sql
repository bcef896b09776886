-- Every statement of the SQLite store, for Node, Durable Objects and Python. A line `-- NAME:` begins each.
-- There is one writer at a time, so one chain costs nothing and orders every entry.

-- create:
-- A commit costs by the pages that it changes, so small arguments lie in their row, and few columns have an index.
-- `due` is when pruning next looks at a row, and `place` is its place in its list.
CREATE TABLE confirmgate_rows (
  key TEXT PRIMARY KEY, version INTEGER NOT NULL, due INTEGER NOT NULL, keep_until INTEGER NOT NULL,
  args_until INTEGER NOT NULL, place INTEGER, target TEXT, value BLOB NOT NULL, args BLOB, list TEXT, labels TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX confirmgate_rows_listed ON confirmgate_rows (list, place, labels) WHERE list IS NOT NULL;
CREATE INDEX confirmgate_rows_due ON confirmgate_rows (due);
CREATE TABLE confirmgate_args (key TEXT NOT NULL, offset INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (key, offset)) STRICT;
CREATE TABLE confirmgate_audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
CREATE TABLE confirmgate_chains (name TEXT PRIMARY KEY, head BLOB NOT NULL, checkpoint BLOB) STRICT, WITHOUT ROWID;
CREATE TABLE confirmgate_format (version INTEGER NOT NULL) STRICT;
INSERT INTO confirmgate_format VALUES (3)

-- upgradeFrom2:
DROP INDEX confirmgate_rows_pending;
ALTER TABLE confirmgate_rows RENAME COLUMN pending TO place;
ALTER TABLE confirmgate_rows ADD COLUMN list TEXT;
ALTER TABLE confirmgate_rows ADD COLUMN labels TEXT;
UPDATE confirmgate_rows SET list = 'pending' WHERE place IS NOT NULL;
UPDATE confirmgate_rows SET list = 'started', place = numbered.place
FROM (SELECT key, row_number() OVER (ORDER BY keep_until) AS place FROM confirmgate_rows WHERE started) AS numbered
WHERE confirmgate_rows.key = numbered.key;
ALTER TABLE confirmgate_rows DROP COLUMN started;
CREATE INDEX confirmgate_rows_listed ON confirmgate_rows (list, place, labels) WHERE list IS NOT NULL;
UPDATE confirmgate_format SET version = 3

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

-- write:
-- key, version, due, keep until, args until, target, value, args, list, labels, list
INSERT INTO confirmgate_rows (key, version, due, keep_until, args_until, target, value, args, list, labels, place)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce((SELECT max(place) FROM confirmgate_rows WHERE list = ?), 0) + 1)
ON CONFLICT DO UPDATE SET
  version = excluded.version, due = excluded.due, keep_until = excluded.keep_until, args_until = excluded.args_until,
  target = excluded.target, value = excluded.value, args = iif(excluded.args_until, coalesce(excluded.args, args), NULL),
  list = excluded.list, labels = excluded.labels, place = iif(list IS excluded.list, place, excluded.place)

-- parts:
SELECT value FROM confirmgate_args WHERE key = ? ORDER BY offset

-- insertPart:
INSERT INTO confirmgate_args VALUES (?, ?, ?)

-- dropParts:
DELETE FROM confirmgate_args WHERE key = ?

-- list:
-- the wanted labels as JSON, list, after this place, limit
WITH given(wanted) AS (VALUES (?)) SELECT key, place FROM given, confirmgate_rows WHERE list = ? AND place > ?
  AND (wanted = '[]' OR labels IS NULL OR EXISTS (SELECT 1 FROM json_each(wanted) AS label WHERE instr(labels, label.value)))
ORDER BY place LIMIT ?

-- due:
SELECT key FROM confirmgate_rows WHERE due <= ? ORDER BY due LIMIT ?

-- pruneParts:
-- This and the next two take the time, and the due keys as JSON.
WITH given(now, keys) AS (VALUES (?, ?)) DELETE FROM confirmgate_args WHERE key IN
  (SELECT r.key FROM given, json_each(keys) AS due JOIN confirmgate_rows AS r ON r.key = due.value WHERE min(args_until, keep_until) <= now)

-- pruneRows:
DELETE FROM confirmgate_rows WHERE keep_until <= ? AND key IN (SELECT value FROM json_each(?))

-- postpone:
UPDATE confirmgate_rows SET args = iif(args_until > now, args, NULL), due = min(iif(args_until > now, args_until, keep_until), keep_until)
FROM (SELECT ? AS now) WHERE key IN (SELECT value FROM json_each(?))

-- chain:
SELECT head, checkpoint FROM confirmgate_chains WHERE name = 'main'

-- setHead:
INSERT INTO confirmgate_chains VALUES ('main', ?, NULL) ON CONFLICT DO UPDATE SET head = excluded.head

-- insertEntry:
INSERT INTO confirmgate_audit VALUES (?, ?, ?)

-- entries:
SELECT seq, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?

-- ends:
SELECT (SELECT min(seq) FROM confirmgate_audit), (SELECT max(seq) FROM confirmgate_audit)

-- search:
-- The pattern is a quick first test. A Durable Object takes only a short one.
SELECT seq, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? AND entry LIKE ? ESCAPE '\' AND instr(lower(entry), ?)
ORDER BY seq DESC LIMIT ?

-- setCutMark:
UPDATE confirmgate_chains SET checkpoint = ? WHERE name = 'main' AND EXISTS (SELECT 1 FROM confirmgate_audit WHERE seq = ?)

-- cutEntries:
DELETE FROM confirmgate_audit WHERE seq <= ?
