import { IDLE_MS } from "./remote.js";

export const FORMAT = 1;

/** Stands for "confirmg" among the database's advisory locks. */
const SCHEMA_LOCK = "7165066905520467303";

/** `due` is when pruning next looks at a row. Few columns have an index, so most updates stay within their page. */
const TABLES = `
  CREATE TABLE confirmgate_format (version integer NOT NULL);
  INSERT INTO confirmgate_format VALUES (${FORMAT});
  CREATE TABLE confirmgate_rows (
    key text COLLATE "C" PRIMARY KEY, version integer NOT NULL, due bigint NOT NULL, keep_until bigint NOT NULL,
    args_until bigint NOT NULL, pending bigint, started boolean NOT NULL, target text COLLATE "C", value bytea NOT NULL, args bytea
  ) WITH (fillfactor = 80);
  ALTER TABLE confirmgate_rows ALTER value SET STORAGE EXTERNAL, ALTER args SET STORAGE EXTERNAL;
  CREATE INDEX confirmgate_rows_pending ON confirmgate_rows (pending) WHERE pending IS NOT NULL;
  CREATE INDEX confirmgate_rows_due ON confirmgate_rows (due);
  CREATE TABLE confirmgate_audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, chain text NOT NULL, at bigint NOT NULL, entries text NOT NULL
  );
  CREATE TABLE confirmgate_chains (
    name text COLLATE "C" PRIMARY KEY, head bytea NOT NULL, checkpoint bytea, used_at timestamptz NOT NULL
  ) WITH (fillfactor = 10);
`;

/** A commit is one call, and so one round trip. A loaded row is JSON: its own fields, then those of its target. */
const FUNCTIONS = `
  CREATE FUNCTION confirmgate_spare() RETURNS text LANGUAGE sql AS $$
    SELECT name || ' ' || encode(head, 'hex') FROM confirmgate_chains
    WHERE used_at < now() - interval '${IDLE_MS} ms' ORDER BY random() LIMIT 1
  $$;

  CREATE FUNCTION confirmgate_load(keys text[], with_args boolean) RETURNS json LANGUAGE plpgsql
  SET enable_seqscan = off AS $$
  DECLARE wanted text; found_rows json[] := '{}';
  BEGIN
    FOREACH wanted IN ARRAY keys LOOP
      found_rows := found_rows || (SELECT json_build_array(
        own.version, encode(own.value, 'base64'), CASE WHEN with_args THEN encode(own.args, 'base64') END,
        own.target, next.version, encode(next.value, 'base64'))
      FROM confirmgate_rows own LEFT JOIN confirmgate_rows next ON next.key = own.target WHERE own.key = wanted);
    END LOOP;
    RETURN array_to_json(found_rows);
  END $$;

  CREATE FUNCTION confirmgate_commit(
    lane text, old_head bytea, new_head bytea, written_at bigint, lines text,
    expected json, writes json, sealed bytea, new_args bytea
  ) RETURNS text LANGUAGE plpgsql SET enable_seqscan = off AS $$
  DECLARE w record; place bigint;
  BEGIN
    IF expected IS NOT NULL THEN
      FOR w IN SELECT key, value::integer AS version FROM json_each_text(expected) LOOP
        IF coalesce((SELECT version FROM confirmgate_rows WHERE key = w.key), 0) <> w.version THEN
          RETURN concat('conflict|', confirmgate_spare(), '|', confirmgate_load(ARRAY(SELECT json_object_keys(expected)), false));
        END IF;
      END LOOP;
    END IF;
    IF lane IS NULL THEN RETURN concat('moved|', confirmgate_spare()); END IF;
    -- An action must not start on a write that a crash could take back.
    IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;

    BEGIN
      IF old_head IS NULL THEN
        INSERT INTO confirmgate_chains VALUES (lane, new_head, NULL, now()) ON CONFLICT DO NOTHING;
      ELSE
        UPDATE confirmgate_chains SET head = new_head, used_at = now()
        WHERE ctid = (SELECT ctid FROM confirmgate_chains WHERE name = lane AND head = old_head FOR NO KEY UPDATE SKIP LOCKED);
      END IF;
      IF NOT FOUND THEN RETURN concat('moved|', confirmgate_spare()); END IF;
      INSERT INTO confirmgate_audit (chain, at, entries) VALUES (lane, written_at, lines) RETURNING id INTO place;
      IF writes IS NULL THEN RETURN 'stored'; END IF;

      FOR w IN SELECT * FROM json_to_recordset(writes) AS one(
        key text, version integer, due bigint, keep bigint, args bigint, list text, target text, start integer, length integer
      ) LOOP
        IF w.version = 1 THEN
          INSERT INTO confirmgate_rows VALUES (
            w.key, 1, w.due, w.keep, w.args, CASE WHEN w.list = 'pending' THEN place END, w.list IS NOT DISTINCT FROM 'started',
            w.target, substr(sealed, w.start, w.length), CASE WHEN w.args > 0 THEN new_args END);
        ELSE
          UPDATE confirmgate_rows SET version = w.version, keep_until = w.keep, args_until = w.args,
            pending = CASE WHEN w.list = 'pending' THEN coalesce(pending, place) END,
            started = w.list IS NOT DISTINCT FROM 'started', target = w.target,
            value = substr(sealed, w.start, w.length), args = CASE WHEN w.args > 0 THEN args END
          WHERE key = w.key AND version = w.version - 1;
          IF NOT FOUND THEN RAISE unique_violation; END IF;
        END IF;
      END LOOP;
      RETURN 'stored';
    EXCEPTION WHEN unique_violation THEN
      RETURN 'conflict';
    END;
  END $$;
`;

/** One transaction, under a lock, so that any number of processes can start at once. */
export const SET_UP = `
  BEGIN ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(${SCHEMA_LOCK});
  DO $set_up$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_tables WHERE tablename = 'confirmgate_format' AND schemaname = ANY (current_schemas(false)))
    THEN ${TABLES} ${FUNCTIONS} END IF;
  END $set_up$;
  COMMIT;
`;
