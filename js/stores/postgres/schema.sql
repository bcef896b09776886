-- The tables and functions of the PostgreSQL store, for every host. A line `-- NAME:` begins each part.
-- They belong to the first schema of the search path, whatever a later one holds.

-- lock:
-- It stands for "confirmg" among the database's advisory locks, so that any number of processes can start at once.
BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(7165066905520467303)

-- hasSchema:
SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'confirmgate_format' AND schemaname = current_schema())

-- format:
SELECT version FROM confirmgate_format

-- create:
-- `due` is when pruning next looks at a row, `place` is its place in its list, and `timeline` is the one on which an
-- open row was written. `entries` holds the lines of one commit.
CREATE TABLE confirmgate_format (version integer NOT NULL);
INSERT INTO confirmgate_format VALUES (2);
CREATE TABLE confirmgate_rows (
  key text COLLATE "C" PRIMARY KEY, version integer NOT NULL, due bigint NOT NULL, keep_until bigint NOT NULL,
  args_until bigint NOT NULL, place bigint, target text COLLATE "C", value bytea NOT NULL, args bytea, timeline text,
  list text COLLATE "C", labels text[]
) WITH (fillfactor = 80);
ALTER TABLE confirmgate_rows ALTER value SET STORAGE EXTERNAL, ALTER args SET STORAGE EXTERNAL;
CREATE INDEX confirmgate_rows_due ON confirmgate_rows (due);
CREATE TABLE confirmgate_audit (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, chain text NOT NULL, at bigint NOT NULL, entries text NOT NULL
);
CREATE TABLE confirmgate_chains (
  name text COLLATE "C" PRIMARY KEY, head bytea NOT NULL, checkpoint bytea, used_at timestamptz NOT NULL
) WITH (fillfactor = 10)

-- upgradeFrom1:
DROP FUNCTION confirmgate_refusal, confirmgate_load, confirmgate_spare, confirmgate_timeline;
DROP INDEX confirmgate_rows_pending;
ALTER TABLE confirmgate_rows RENAME pending TO place;
ALTER TABLE confirmgate_rows ADD list text COLLATE "C", ADD labels text[];
UPDATE confirmgate_rows SET list = 'pending' WHERE place IS NOT NULL;
UPDATE confirmgate_rows SET list = 'started', place = numbered.place
FROM (SELECT key, row_number() OVER (ORDER BY keep_until) AS place FROM confirmgate_rows WHERE started) AS numbered
WHERE confirmgate_rows.key = numbered.key;
ALTER TABLE confirmgate_rows DROP started;
UPDATE confirmgate_format SET version = 2

-- complete:
-- What a new store and an upgraded one both need.
CREATE INDEX confirmgate_rows_listed ON confirmgate_rows (list, place) WHERE list IS NOT NULL;
CREATE SEQUENCE confirmgate_places OWNED BY confirmgate_rows.place;
SELECT setval('confirmgate_places', coalesce(max(place), 1)) FROM confirmgate_rows;

-- The timeline changes when a replica takes over or a backup is recovered, which is when PostgreSQL can lose writes.
CREATE OR REPLACE FUNCTION confirmgate_timeline() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN left(pg_walfile_name('0/1'), 8);
EXCEPTION WHEN OTHERS THEN
  -- A standby names none, and nor do some services that have a log of their own.
  RETURN NULL;
END $$;

-- The work is done in functions because the server keeps their plans, also behind a pooler in transaction mode.
CREATE OR REPLACE FUNCTION confirmgate_load(keys text[], with_args boolean) RETURNS TABLE (
  epoch text, version integer, value bytea, args bytea, doubted boolean,
  next_key text, next_version integer, next_value bytea, next_doubted boolean
) LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE now_on text := confirmgate_timeline();
BEGIN
  RETURN QUERY SELECT now_on, own.version, own.value, CASE WHEN with_args THEN own.args END, own.timeline <> now_on,
    next.key, next.version, next.value, next.timeline <> now_on
  FROM unnest(keys) WITH ORDINALITY AS wanted(key, number)
  LEFT JOIN LATERAL (SELECT * FROM confirmgate_rows WHERE key = wanted.key LIMIT 1) AS own ON true
  LEFT JOIN LATERAL (SELECT * FROM confirmgate_rows WHERE key = own.target LIMIT 1) AS next ON true
  ORDER BY wanted.number;
END $$;

-- The first three are the commit's checks. `writes` are in the order of their keys. A write names the version that it
-- replaces, its number in the commit, and where in `blob` its value and arguments begin and how long they are.
-- It gives `stored`, `conflict`, or `moved` with a chain that has been idle for a second, if there is one.
CREATE OR REPLACE FUNCTION confirmgate_commit(
  keys text[], versions integer[], epochs text[], writes json, blob bytea,
  on_chain text, old_head bytea, new_head bytea, made_at bigint, lines text,
  OUT status text, OUT idle_chain text, OUT idle_head bytea
) LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE now_on text; first_place bigint; change record;
BEGIN
  IF writes IS NOT NULL OR cardinality(epochs) > 0 THEN now_on := confirmgate_timeline(); END IF;
  status := 'conflict';
  IF now_on <> ANY (epochs) THEN RETURN; END IF;
  FOR n IN 1 .. cardinality(keys) LOOP
    IF versions[n] <> coalesce((SELECT version FROM confirmgate_rows WHERE key = keys[n]), 0) THEN RETURN; END IF;
  END LOOP;

  -- An action must not start on a write that a crash could take back.
  IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;

  IF on_chain IS NOT NULL THEN
    IF old_head IS NULL THEN
      -- Every new gate tries `main` first, so that name is never given out.
      INSERT INTO confirmgate_chains SELECT on_chain, new_head, NULL, now() WHERE on_chain <> 'main' ON CONFLICT DO NOTHING;
    ELSE
      UPDATE confirmgate_chains SET head = new_head, used_at = now() WHERE name = on_chain AND head = old_head;
    END IF;
    IF NOT FOUND THEN
      -- A chain that is locked only looks idle, because its commit is stuck.
      SELECT name, head INTO idle_chain, idle_head FROM confirmgate_chains
      WHERE used_at < now() - interval '1 second' ORDER BY random() LIMIT 1 FOR UPDATE SKIP LOCKED;
      status := 'moved';
      RETURN;
    END IF;
    INSERT INTO confirmgate_audit (chain, at, entries) VALUES (on_chain, made_at, lines);
  END IF;

  IF writes IS NULL THEN status := 'stored'; RETURN; END IF;
  FOR change IN SELECT * FROM json_to_recordset(writes) AS given(
    key text, replaces integer, version integer, number integer, due bigint, "keepUntil" bigint, "argsUntil" bigint,
    open boolean, list text, labels text[], target text, "valueAt" integer, "valueLength" integer, "argsLength" integer
  ) LOOP
    IF change.list IS NOT NULL AND first_place IS NULL THEN first_place := nextval('confirmgate_places') << 16; END IF;
    IF change.replaces = 0 THEN
      -- If another commit has added the row meanwhile, this ends in a unique violation.
      INSERT INTO confirmgate_rows (key, version, due, keep_until, args_until, place, target, value, args, timeline, list, labels)
      VALUES (
        change.key, change.version, change.due, change."keepUntil", change."argsUntil", first_place + change.number,
        change.target, substr(blob, change."valueAt", change."valueLength"),
        substr(blob, change."valueAt" + change."valueLength", change."argsLength"),
        CASE WHEN change.open THEN now_on END, change.list, change.labels);
    ELSE
      UPDATE confirmgate_rows SET
        version = change.version, due = change.due, keep_until = change."keepUntil", args_until = change."argsUntil",
        place = CASE WHEN list = change.list THEN place ELSE first_place + change.number END,
        target = change.target, value = substr(blob, change."valueAt", change."valueLength"),
        args = CASE WHEN change."argsUntil" > 0 THEN coalesce(substr(blob, change."valueAt" + change."valueLength", change."argsLength"), args) END,
        timeline = CASE WHEN change.open THEN now_on END, list = change.list, labels = change.labels
      WHERE key = change.key AND version = change.replaces;
      IF NOT FOUND THEN RAISE serialization_failure USING MESSAGE = 'confirmgate: another gate wrote the row first'; END IF;
    END IF;
  END LOOP;
  status := 'stored';
END $$
