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

test("what does not parse as one query needs confirmation", async () => {
  for (const dialect of ["postgres", "mysql", "sqlite"]) {
    const { check, classify } = await sql(dialect);
    check(
      "confirm",
      lines`
      SELECT 1 DROP TABLE t
      SELECT * FROM t TRUNCATE TABLE t
      SELECT * FROM t WHERE id = 1⏎ALTER TABLE t ADD a int
      SELECT 1 EXEC rebuild
      SELECT * FROM t SHUTDOWN
      SELECT 1 COMMIT
      SELECT 1 USE other
      SELECT 1 SELECT 2
      SELECT (SELECT 1 DROP TABLE t)
      (DROP TABLE t)
      VALUES (1) GRANT ALL ON t TO public
      WITH a AS (SELECT 1) DROP TABLE t
      EXPLAIN SELECT 1 DROP TABLE t
      SHOW TABLES DROP TABLE t
      SELECT
      SELECT a, FROM t
      SELECT * FORM t
      SELECT * FROM t WHERE
      SELECT * FROM t WHERE a BETWEEN 1
      SELECT * FROM t LEFT u
      SELECT CASE WHEN a THEN 1 FROM t
    `,
    );
    assert.equal(classify("SELECT 1 DROP TABLE t").reason, "the SQL does not parse as a query");
    assert.doesNotMatch(classify("SELECT x7k2hunter2()").reason, /hunter2/);
  }
});

test("the syntax that queries use", async () => {
  const everywhere = lines`
    SELECT DISTINCT a.*, b.c AS "d", -1 * +2 e, 'x' || 'y', commit, open, close FROM a LEFT OUTER JOIN b ON a.i = b.i NATURAL JOIN c CROSS JOIN (d JOIN e USING (i))
    SELECT CASE a WHEN 1 THEN 2 ELSE 3 END FROM t WHERE a NOT BETWEEN 1 AND 2 AND b NOT LIKE 'a%' ESCAPE '!' OR NOT c IS NOT NULL
    SELECT count(DISTINCT a), rank() OVER w, sum(a) OVER (PARTITION BY b ORDER BY c DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM t GROUP BY 1, b HAVING count(*) > 1 WINDOW w AS (ORDER BY a) ORDER BY 1 LIMIT 5 OFFSET 2
    WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM a WHERE n < 5) SELECT ((SELECT 1) + 1), (a, b) IN ((1, 2)) FROM a EXCEPT SELECT 1, 2
    SELECT * FROM t WHERE a = :name AND b=-1 AND c<>-1 AND d<=+1 AND e IN (?, ?) AND f = %s AND g % 2 = %(name)s
  `;
  const own = {
    postgres: lines`
      SELECT a::timestamp(3) with time zone AT TIME ZONE 'UTC', b::double precision[], interval '1' day, DATE '2026-01-01', timestamp with time zone '2026-01-01', $1::int
      SELECT extract(epoch FROM now() - a), trim(BOTH 'x' FROM a), position('a' IN b), overlay(a PLACING 'b' FROM 1), make_interval(days => 1), ARRAY(SELECT 1), ARRAY[[1], [2]], a[:2], ROW(1, 2)
      SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a), string_agg(a, ',' ORDER BY b NULLS LAST) FROM t GROUP BY GROUPING SETS ((a), ()), ROLLUP (b) FETCH FIRST 5 ROWS ONLY
      SELECT a IS DISTINCT FROM b, a = ANY ($1), a > ALL (SELECT 1), a COLLATE "C", a SIMILAR TO 'b', a #>> '{b}', a ?| ARRAY['b'], a @@ b, EXISTS (SELECT FROM t)
      SELECT e.key, e.value, d.day, n.n, (jsonb_each(a)).*, (jsonb_each(a)).key, t.system, t.lo_revenue FROM pg_catalog.pg_class t, LATERAL jsonb_each(a) e, generate_series(1, 2) d(day), generate_series(1, 2) n
      SELECT d.day FROM (SELECT d::date AS day FROM generate_series(1, 2) d) d
      WITH a AS MATERIALIZED (VALUES (1), (2)) (TABLE a) UNION (SELECT 1) ORDER BY 1 LIMIT ALL
      SHOW TIME ZONE; EXPLAIN (COSTS OFF, FORMAT JSON) SELECT 1
    `,
    mysql: lines`
      SELECT SQL_NO_CACHE a DIV 2, BINARY a = 'b', a 'alias', @b, @@session.sql_mode, _utf8mb4'a', a->>'$.b', !a, a <=> b, ? FROM t PARTITION (p) FORCE INDEX FOR ORDER BY (PRIMARY) LIMIT 1, 2
      SELECT date_sub(now(), INTERVAL 1 + 1 DAY), a - INTERVAL (b) MONTH, CAST(a AS UNSIGNED INTEGER), CONVERT(a USING utf8mb4), CONVERT(a, CHAR(5)), left(a, 1), mod(a, 2)
      SELECT group_concat(DISTINCT a ORDER BY a DESC SEPARATOR ',') FROM t WHERE MATCH (a, b) AGAINST ('c' IN BOOLEAN MODE) AND a NOT REGEXP 'b' GROUP BY a WITH ROLLUP
      SHOW CREATE TABLE shop.orders; SHOW TABLE STATUS FROM shop LIKE 'a%'; SHOW INDEX FROM t WHERE a = 1; SHOW ENGINE INNODB STATUS; SHOW GRANTS FOR 'a'@'b'; DESCRIBE t a
    `,
    sqlite: lines`
      SELECT a IS b, a IS NOT 1, a NOT NULL, a GLOB 'b*', a IN (), a == ?1, @b, $c, a ->> '$.b', offset, end FROM t INDEXED BY i, json_each(t.a) j WHERE j.atom COLLATE NOCASE = 'a'
      EXPLAIN QUERY PLAN SELECT count(*) FILTER (WHERE a) FROM t
    `,
  };
  for (const [dialect, texts] of Object.entries(own)) (await sql(dialect)).check("read", [...everywhere, ...texts]);
});

test("PostgreSQL calls a function without parentheses", async () => {
  (await sql("postgres")).check(
    "confirm",
    lines`
    SELECT (id).archive FROM notes
    SELECT (1) . /* */ PG_SLEEP
    SELECT (1)."pg_sleep"
    SELECT (1).abs.archive
    SELECT ids[1].archive FROM notes
    SELECT $1.archive
    SELECT (SELECT 1).archive
    SELECT n.archive FROM generate_series(1, 2) n
    SELECT (SELECT n.archive) FROM unnest(ARRAY[1]) AS n(id)
    SELECT generate_series.archive FROM generate_series(1, 2)
    SELECT 1 FROM abs(1) n ORDER BY n.archive
    SELECT n.U&"pg_sleep" FROM abs(1) n
    SELECT n.lo_unlink FROM other n
  `,
  );
});

test("all of Spider's queries are reads", needsCorpora, async () => {
  (await sql("sqlite")).check(
    "read",
    jsonLines(corpus("spider/dev-gold.jsonl")).map(({ sql }) => sql),
  );
});
