import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import { GateError } from "confirmgate";
import { openHome } from "confirmgate/home";
import { sqliteStore } from "confirmgate/sqlite";
import { newHome } from "../support/command.mjs";
import { mail, rejection, secret, setUp } from "../support/gate.mjs";

const env = { CONFIRMGATE_SECRET: secret };

test("a store's password is in no error, however the store is spelt", async () => {
  process.env.CONFIRMGATE_SECRET = secret;
  for (const [store, cause] of [
    ['"postgres://app:swordfish@db.test/x"', /in quotes/],
    [" 'redis://:swordfish@db.test'", /in quotes/],
    ["“postgres://app:swordfish@db.test/x”", /in quotes/],
    ["jdbc:postgresql://db.test/x?password=swordfish", /JDBC/],
    ["host=db.test user=app password=swordfish", /connection string/],
    ["Server=db.test;Pwd=swordfish", /connection string/],
    ["db.test:6379,password=swordfish", /connection string/],
    ["app:swordfish@db.test/x", /connection string/],
    ["//app:swordfish@db.test/x", /connection string/],
    ["postgres:/app:swordfish@db.test/x", /connection string/],
    ["sqlite://app:swordfish@db.test/x", /connection string/],
    ["DATABASE_URL=postgres://app:swordfish@db.test/x", /another kind/],
    ["postgresql+psycopg://app:swordfish@db.test/x", /another kind/],
    ["file://app:swordfish@db.test/x", /not the URL of a file/],
    ["postgres://app:sword/swordfish@db.test/x", /percent-encode/],
    ["redis://app:123#swordfish@db.test", /percent-encode/],
    ["redis://app:swordfish@db.test:port", /percent-encode/],
    ["redis://app:swordfish%@db.test", /%25/],
  ]) {
    const error = await rejection(openHome({ store }));
    assert.ok(error instanceof GateError);
    assert.match(error.message, cause, store);
    assert.doesNotMatch(inspect(error), /swordfish/);
  }
});

test("nor does the command print it, or take it for a file", () => {
  const { run, cwd } = newHome();
  const url = "postgres://app:swordfish@db.test/x";
  const input = JSON.stringify({ session_id: "s", cwd, tool_name: "Read", tool_input: {} });
  for (const [args, store] of [
    [["pending"], `"${url}"`],
    [["hook", "claude-code"], "host=db.test password=swordfish"],
    [["hook", "claude-code", "--print", "--store", ` ${url}`]],
    [["pending", "--store", "host=db.test", "password=swordfish"]],
    [["pending", `--stor=${url}`]],
    [[url]],
  ]) {
    const { status, stdout, stderr } = run(args, { input, env: { ...env, CONFIRMGATE_STORE: store ?? "" } });
    assert.notEqual(status, 0);
    assert.match(stderr, /store|unknown/);
    assert.doesNotMatch(stdout + stderr, /swordfish/);
  }
  assert.deepEqual(readdirSync(cwd), []);
});

test("a file may have an odd name, and space around a store is dropped", async () => {
  const { run, cwd } = newHome();
  const { request, gate } = await setUp({ store: sqliteStore(`${cwd}/env=a@b.db`), clock: Date.now });
  const { id } = await request(mail);
  await gate.close();
  assert.match(run(["pending", "--store", " ./env=a@b.db\r"], { env }).stdout, RegExp(id));
});
