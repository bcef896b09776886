import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "../support/gate.mjs";
import { cases, inspector, jsonLines, lines } from "../support/inspect.mjs";
import { corpus, needsCorpora } from "../support/needs.mjs";

test("the SQL module loads only when a policy names it", async (t) => {
  const { Module } = WebAssembly;
  t.after(() => Object.assign(WebAssembly, { Module }));
  let compiled = 0;
  WebAssembly.Module = new Proxy(Module, { construct: (target, args) => ++compiled && new target(...args) });
  await setUp();
  const withoutSql = compiled;
  await setUp({ policy: { tools: { "query_*": { inspect: "sql", dialect: "mysql" } } } });
  assert.equal(compiled, withoutSql + 1);
  await assert.rejects(
    setUp({ policy: { tools: { query: { inspect: "sql" } } } }),
    /policy.tools.query: .*needs a dialect/,
  );
});

const sql = (dialect) => inspector({ inspect: "sql", dialect }, "sql");

test("the labelled cases", async () => {
  for (const { dialect, sql: text, lane } of cases("sql")) (await sql(dialect)).check(lane, [text]);
});

test("in every dialect", async () => {
  for (const dialect of ["postgres", "mysql", "sqlite"]) {
    const { check, classify } = await sql(dialect);
    check(
      "read",
      lines`
      SELECT 1; select 2;; -- DELETE FROM notes
      /* UPDATE */ SELECT 'it''s; DROP TABLE notes', "café", 1.5e3
      WITH a(x, y) AS (SELECT 1, 2), b(z) AS (VALUES (3)) SELECT CAST(x AS decimal(10, 2)) FROM a, b WHERE x IN (1) AND NOT (y > 2)
      SELECT count(*), sum(t.update) OVER (ORDER BY id) FROM (SELECT 1) t(id) JOIN u USING (id) WHERE EXISTS (SELECT 1)
      EXPLAIN SELECT 1
    `,
    );
    check("confirm", [
      ...lines`
      INSERT INTO notes VALUES (1)
      EXPLAIN DELETE FROM notes
      BEGIN; SELECT 1
      SET a = 1
      SELEC 1
      SELECT archive_notes()
      SELECT * FROM notes WHERE id = archive /* */ (1)
      SELECT "archive"(1)
      SELECT other.lower('a')
      SELECT 1 AS a, archive(id) AS b FROM notes
      WITH a AS (SELECT 1) (SELECT 1) ORDER BY 1, archive(id)
      SELECT 'unclosed
      SELECT (1
      SELECT 1)
      SELECT 1 \! rm a
      -- only a comment
    `,
      "",
      "SELECT 1\0; DROP TABLE notes",
      7,
      "(".repeat(100_000),
      `SELECT ${"(".repeat(300)}1${")".repeat(300)}`,
      `${"EXPLAIN ".repeat(100_000)}SELECT 1`,
    ]);
    check(
      "read",
      [`SELECT 1 IN (${"1, ".repeat(100_000)}1)`, `SELECT ${"1 + ".repeat(100_000)}1`, "\ufeffSELECT 1\r\n"],
      { params: [1] },
    );
    check("confirm", ["SELECT 1"], { init: "DROP TABLE notes" });
    assert.equal(classify("SELECT 1; drop table notes").reason, "`DROP` is not a statement that only reads");
    assert.equal(classify("SELECT purge()").reason, "the function `purge` is not known to only read");
  }
});

test("PostgreSQL", async () => {
  const { check } = await sql("postgres");
  check(
    "read",
    lines`
    SELECT $$; DELETE FROM notes$$, $a$ $$ ' $a$, E'it\'s; DELETE FROM notes', 'a\'
    SELECT 1 /* a /* b */ ; DELETE FROM notes; */
    SELECT DISTINCT ON (a) pg_catalog.lower(b)::varchar(5), ARRAY[1][1:2], substring(c FROM 1 FOR 2) FROM t, unnest(x) AS u(v)
    SELECT count(*) FILTER (WHERE tags @> '{a}' AND doc ? 'k' AND name ~* 'a') FROM notes
    TABLE notes
    SELECT * FROM unnest(a) WITH ORDINALITY t(x, n), notes TABLESAMPLE SYSTEM (10)
    SHOW search_path
  `,
  );
  check("confirm", [
    ...lines`
    WITH gone AS (DELETE FROM notes RETURNING *) SELECT * FROM gone
    WITH a AS (SELECT 1) MERGE INTO notes USING a ON true WHEN MATCHED THEN DO NOTHING
    EXPLAIN (ANALYZE, BUFFERS) WITH a AS (UPDATE notes SET id = 1) SELECT 1
    EXPLAIN ANALYZE CREATE TABLE copy AS SELECT 1
    EXPLAIN ANALYZE EXECUTE prepared
    SELECT * FROM notes FOR KEY SHARE
    SELECT 1. INTO copy
    SELECT 1into copy
    SELECT set_config('a.b', 'c', false)
    SELECT DISTINCT ON (id) nextval(name) FROM notes
    SELECT U&"nextv\0061l"('s')
    SELECT 'a\'; DELETE FROM notes; --'
    SELECT E'a'⏎'\''; DELETE FROM notes; --'
    SELECT 1 #--'⏎1; DELETE FROM notes; --'
    DO $$ BEGIN END $$
  `,
    "SELECT 1 --\r; DELETE FROM notes",
  ]);
});

test("MySQL", async () => {
  const { check } = await sql("mysql");
  check(
    "read",
    lines`
    SELECT 'it\'s'
    SELECT "a; DELETE FROM notes", '/*! a */', @@version, IF(a, 1, 2) FROM t USE INDEX (i) -- DELETE
    SELECT /*+ MAX_EXECUTION_TIME(5) */ 1
    SHOW FULL COLUMNS FROM notes
    DESC shop.orders
    EXPLAIN FORMAT=JSON SELECT 1
  `,
  );
  check(
    "confirm",
    lines`
    SELECT 1 /*!50000 INTO OUTFILE 'a' */
    SELECT 1 /*M! INTO OUTFILE 'a' */
    SELECT 1 INTO @a
    SELECT @a. INTO OUTFILE 'a'
    SELECT @a := 1
    SELECT * FROM notes LOCK IN SHARE MODE
    SELECT GET_LOCK('a', 1)
    SELECT LOAD_FILE('/etc/passwd')
    SELECT ´lower´('a')
    SELECT NEXT VALUE FOR s
    SELECT 'a\'; DELETE FROM notes; -- '
    SHOW TABLES WHERE archive()
    EXPLAIN ANALYZE UPDATE notes SET id = 1
    REPLACE INTO notes VALUES (1)
  `,
  );
});

test("SQLite", async () => {
  const { check } = await sql("sqlite");
  check("read", [
    "PRAGMA main.table_info(notes)",
    "PRAGMA foreign_keys",
    "SELECT * FROM pragma_table_info('notes') WHERE name = :name",
    "SELECT [delete], x'00' /* /* */",
  ]);
  check(
    "confirm",
    lines`
    PRAGMA foreign_keys = off
    PRAGMA wal_checkpoint
    SELECT * FROM pragma_optimize
    SELECT * FROM 'pragma_optimize'
    SELECT * FROM "PRAGMA_OPTIMIZE"
    EXPLAIN PRAGMA journal_mode = off
    ATTACH 'other.db' AS other
    VACUUM INTO 'copy.db'
    WITH a AS (SELECT 1) REPLACE INTO notes SELECT * FROM a
    SELECT writefile('a', 'b')
    SELECT $a('); DELETE FROM notes; --')
    SELECT 'a\'; DELETE FROM notes; --'
  `,
  );
});

test("all of Spider's queries are reads", needsCorpora, async () => {
  (await sql("sqlite")).check(
    "read",
    jsonLines(corpus("spider/dev-gold.jsonl")).map(({ sql }) => sql),
  );
});
