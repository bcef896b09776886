-- The statements of the PostgreSQL store, for every host. A line `-- NAME:` begins each.

-- load:
SELECT * FROM confirmgate_load($1, $2)

-- commit:
SELECT * FROM confirmgate_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)

-- list:
-- list, after this place, the wanted labels, limit
SELECT key, place FROM confirmgate_rows
WHERE list = $1 AND place > $2 AND (cardinality($3::text[]) = 0 OR labels IS NULL OR labels && $3) ORDER BY place LIMIT $4

-- prune:
-- the time, limit
WITH looked AS (
  SELECT key, keep_until <= $1 AS is_over FROM confirmgate_rows WHERE due <= $1 ORDER BY due LIMIT $2 FOR UPDATE SKIP LOCKED
), dropped AS (
  DELETE FROM confirmgate_rows WHERE key = ANY (ARRAY(SELECT key FROM looked WHERE is_over))
), put_off AS (
  UPDATE confirmgate_rows
  SET args = CASE WHEN args_until > $1 THEN args END, due = least(keep_until, CASE WHEN args_until > $1 THEN args_until END)
  WHERE key = ANY (ARRAY(SELECT key FROM looked WHERE NOT is_over))
) SELECT count(*) = $2 FROM looked

-- ends:
SELECT min(id), max(id) FROM confirmgate_audit

-- entries:
SELECT id, entries FROM confirmgate_audit WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3

-- search:
SELECT id, entries FROM confirmgate_audit WHERE id > $1 AND id <= $2 AND entries COLLATE "C" ILIKE $3 ORDER BY id DESC LIMIT $4

-- cut:
-- chains, their last ids to go, their marks
-- A mark is set only where this statement deleted that last entry, so a slower gate cannot move one back.
WITH cuts AS (
  SELECT * FROM unnest($1::text[], $2::bigint[], $3::bytea[]) AS cuts(chain, through, mark)
), gone AS (
  DELETE FROM confirmgate_audit AS audit USING cuts
  WHERE audit.id <= (SELECT max(through) FROM cuts) AND audit.chain = cuts.chain AND audit.id <= cuts.through RETURNING id
) UPDATE confirmgate_chains SET checkpoint = mark FROM cuts WHERE name = cuts.chain AND through IN (SELECT id FROM gone)

-- chains:
SELECT name, head, checkpoint FROM confirmgate_chains ORDER BY name

-- time:
SELECT extract(epoch FROM clock_timestamp()) * 1000
