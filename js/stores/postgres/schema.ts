import { IDLE_MS } from "../remote.js";

export const FORMAT = 1;

const isDoubted = (timeline: string): string =>
  `(${timeline} IS NOT NULL AND (${timeline} <> confirmgate_timeline()) IS TRUE)`;

/** Stands for "confirmg" among the database's advisory locks. */
const SCHEMA_LOCK = "7165066905520467303";

/**
 * `due` is when pruning next looks at a row, and `timeline` is the one on which an open request was written. Few
 * columns have an index, so most updates stay within their page.
 */
const TABLES = `
  CREATE TABLE confirmgate_format (version integer NOT NULL);
  INSERT INTO confirmgate_format VALUES (${FORMAT});
  CREATE TABLE confirmgate_rows (
    key text COLLATE "C" PRIMARY KEY, version integer NOT NULL, due bigint NOT NULL, keep_until bigint NOT NULL,
    args_until bigint NOT NULL, pending bigint, started boolean NOT NULL, target text COLLATE "C", value bytea NOT NULL, args bytea,
    timeline text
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

/**
 * The timeline changes when a replica takes over or a backup is recovered, which is when PostgreSQL can lose writes.
 * A loaded row is JSON: its own fields, then those of its target. A refusal says why a commit stored nothing.
 */
const FUNCTIONS = `
  CREATE FUNCTION confirmgate_timeline() RETURNS text LANGUAGE plpgsql AS $$
  BEGIN
    RETURN left(pg_walfile_name('0/1'), 8);
  EXCEPTION WHEN OTHERS THEN
    -- A standby names none, and nor do some services that have a log of their own.
    RETURN NULL;
  END $$;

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
        own.version, encode(own.value, 'base64'), ${isDoubted("own.timeline")},
        CASE WHEN with_args THEN encode(own.args, 'base64') END,
        own.target, next.version, encode(next.value, 'base64'), ${isDoubted("next.timeline")})
      FROM confirmgate_rows own LEFT JOIN confirmgate_rows next ON next.key = own.target WHERE own.key = wanted);
    END LOOP;
    RETURN array_to_json(found_rows);
  END $$;

  CREATE FUNCTION confirmgate_refusal(keys text[], versions integer[]) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE found_rows json := confirmgate_load(keys, false);
  BEGIN
    FOR n IN 1 .. cardinality(keys) LOOP
      IF coalesce((found_rows -> n - 1 ->> 0)::integer, 0) <> versions[n] THEN
        RETURN concat('conflict|', confirmgate_timeline(), '|', confirmgate_spare(), '|', found_rows);
      END IF;
    END LOOP;
    RETURN concat('moved|', confirmgate_timeline(), '|', confirmgate_spare());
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
