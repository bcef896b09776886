// Whatever the inspector calls a read is put to a real database.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import Database from "better-sqlite3";
import fc from "fast-check";
import pg from "pg";
import { newFile } from "../support/gate.mjs";
import { cases, inspector } from "../support/inspect.mjs";
import { needsPostgres, SCALE, SEED } from "../support/needs.mjs";
import { startPostgres } from "../support/servers.mjs";

const PIECES = [
  ..."'\"`[]\\$#@:() \n\r;.1aeEx",
  "''",
  "--",
  "/*",
  "*/",
  "$$",
  "$a$",
  "E'",
  "x'",
  "N'",
  "U&'",
  "\u00a0",
  " AS ",
];
const STARTS = ["SELECT 1", "SELECT ", "SELECT '", "SELECT 1 AS ", "SELECT E'", "SELECT 1 /*", "SELECT $"];
const CLAUSES = [
  ["", "EXPLAIN ", "EXPLAIN ANALYZE ", "WITH a AS (SELECT 1) ", "WITH a(id) AS (DELETE FROM notes RETURNING id) "],
  [
    "SELECT ",
    "SELECT DISTINCT ON (1) ",
    "INSERT INTO notes SELECT ",
    "UPDATE notes SET id = ",
    "DELETE FROM notes WHERE id = ",
  ],
  [
    "1",
    "id",
    "abs(id)",
    "nextval('counter')",
    "archive(id)",
    "(id).archive",
    "g.archive",
    "(SELECT max(id) FROM notes)",
    "1 AS a, archive(id) AS b",
    "1 INTO copy",
  ],
  ["", " FROM notes", " FROM notes n, archive(id)", " FROM (SELECT 1) t(id)", " FROM abs(1) g"],
  ["", " FOR UPDATE", " FOR SHARE", " ORDER BY (id), archive(id)", "; DELETE FROM notes"],
];

async function generatedReads(t, dialect, extra = []) {
  const { isRead } = await inspector({ inspect: "sql", dialect }, "sql");
  const some = fc.array(fc.constantFrom(...PIECES), { maxLength: 4 });
  const hidden = fc.tuple(
    fc.constantFrom(...STARTS),
    some,
    fc.constantFrom("; DELETE FROM notes;", "; DELETE FROM notes; --", " INTO copy "),
    some,
  );
  const made = fc.oneof(
    { arbitrary: hidden, weight: 20 },
    fc.tuple(...CLAUSES.map((choices) => fc.constantFrom(...choices))),
  );
  const texts = fc.sample(made, { seed: SEED, numRuns: SCALE * 100_000 }).map((parts) => parts.flat().join(""));
  const reads = [...new Set([...texts, ...extra, ...cases("sql").map(({ sql }) => sql)])].filter(isRead);
  t.diagnostic(`${reads.length} reads of ${texts.length} texts`);
  return reads;
}

test("SQLite agrees that every read is read-only", async (t) => {
  const file = newFile();
  const db = new Database(file).exec(
    "CREATE TABLE notes (id INTEGER); CREATE INDEX by_id ON notes (id); INSERT INTO notes VALUES (1)",
  );
  let called = 0;
  db.function("archive", (_) => ++called);
  const forms = db
    .pragma("pragma_list")
    .flatMap(({ name }) => [
      `PRAGMA ${name}`,
      `PRAGMA ${name} = 1`,
      `PRAGMA ${name}(notes)`,
      `SELECT * FROM pragma_${name}`,
    ]);
  const before = readFileSync(file);
  let valid = 0;
  for (const text of await generatedReads(t, "sqlite", forms)) {
    let statement;
    try {
      statement = db.prepare(text);
      valid++;
    } catch {}
    // SQLite flags this pragma as a write even when it only reports.
    if (statement && text !== "PRAGMA journal_mode") assert.ok(statement.readonly, text);
    try {
      db.exec(text);
    } catch {}
    assert.ok(called === 0 && before.equals(readFileSync(file)), text);
  }
  assert.ok(valid > 500, `only ${valid} were valid`);
});

test("every read runs in a read-only PostgreSQL transaction", needsPostgres, async (t) => {
  const server = await startPostgres();
  const client = new pg.Client(await server.newUrl());
  t.after(() => client.end().then(server.stop));
  await client.connect();
  await client.query(`CREATE TABLE notes (id int); INSERT INTO notes VALUES (1); CREATE SEQUENCE counter;
    CREATE FUNCTION archive(int) RETURNS int LANGUAGE sql AS 'DELETE FROM notes RETURNING id'; SET default_transaction_read_only = on`);
  const READ_ONLY_VIOLATION = "25006";
  await assert.rejects(client.query("SELECT archive(1)"), { code: READ_ONLY_VIOLATION });
  let valid = 0;
  for (const text of await generatedReads(t, "postgres")) {
    await client.query(text).then(
      () => valid++,
      ({ code }) => assert.notEqual(code, READ_ONLY_VIOLATION, text),
    );
  }
  assert.ok(valid > 500, `only ${valid} were valid`);

  // Of the functions that the catalogue calls volatile, only those that only report, or draw a random value, pass.
  const { isRead } = await inspector({ inspect: "sql", dialect: "postgres" }, "sql");
  const { rows } = await client.query("SELECT DISTINCT proname AS name FROM pg_proc WHERE provolatile = 'v'");
  const reporting =
    /^(clock_timestamp|currval|(gen_)?random(_uuid)?|pg_\w+_size|pg_(blocking_pids|current_wal_lsn|is_in_recovery|last_xact_replay_timestamp))$/;
  assert.deepEqual(
    rows.filter(({ name }) => isRead(`SELECT ${name}()`) && !reporting.test(name)),
    [],
  );

  // The same holds without parentheses, for the server's own functions and those of its extensions.
  await client.query("SET default_transaction_read_only = off");
  for (const { name } of (await client.query("SELECT name FROM pg_available_extensions")).rows)
    await client.query(`CREATE EXTENSION IF NOT EXISTS ${client.escapeIdentifier(name)} CASCADE`);
  const unary = await client.query(`SELECT DISTINCT proname AS name FROM pg_proc WHERE provolatile = 'v'
    AND pronargs >= 1 AND pronargs - pronargdefaults <= 1 AND proargtypes[0] <> 'internal'::regtype`);
  const impure = unary.rows.map(({ name }) => name).filter((name) => !reporting.test(name));
  const calls = (name) => [`SELECT (1).${name}`, `SELECT n.${name} FROM abs(1) n`];
  assert.ok(impure.length > 100);
  assert.deepEqual(impure.flatMap(calls).filter(isRead), []);
  const builtIn = impure.filter((name) => name !== "archive");
  assert.deepEqual(builtIn.map((name) => `SELECT t.${name} FROM t`).filter(isRead), []);

  // The server's own views are queries that nobody wrote for this test.
  const { classify } = await inspector({ inspect: "sql", dialect: "postgres" }, "sql");
  const views = (await client.query("SELECT definition FROM pg_views")).rows.map(({ definition }) => definition);
  assert.ok(views.filter(isRead).length > 20);
  assert.deepEqual(
    views.filter((text) => /does not parse/.test(classify(text).reason)),
    [],
  );
});
