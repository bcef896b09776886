import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import Database from "better-sqlite3";
import { GateError } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";
import { all, mail, newFile, policy, refund, secret, setUp } from "../support/gate.mjs";

const script = fileURLToPath(new URL("../support/agent.mjs", import.meta.url));
const lasting = { ...policy, approvalSeconds: 3600 };
const agent = (task) =>
  promisify(execFile)(process.execPath, [script, JSON.stringify({ secret, policy: lasting, ...task })]);

async function start(options) {
  const file = newFile();
  return { file, ...(await setUp({ store: sqliteStore(file), ...options })), db: new Database(file) };
}
const startInRealTime = () => start({ policy: lasting, clock: Date.now });

test("processes can create the file at once, and a read's result is written before exit", async () => {
  const file = newFile();
  await Promise.all(Array.from({ length: 6 }, () => agent({ file, calls: [[{ tool: "read_file" }]] })));
  assert.deepEqual(await (await setUp({ store: sqliteStore(file) })).gate.verifyAudit(), { ok: true, entries: 12 });
});

test("a waiting call wakes when another process approves", async () => {
  const { file, result } = await startInRealTime();
  assert.equal(await result(mail, { ask: () => agent({ file, approve: true }) }), "done");
});

test("waits for another connection's lock without blocking", async () => {
  const { db, result } = await start();
  db.exec("BEGIN IMMEDIATE");
  setTimeout(() => db.exec("COMMIT"), 50);
  assert.equal(await result(refund(5)), "done");
});

test("large arguments come back whole", async () => {
  const { gate, request } = await start();
  const held = await request({ ...mail, args: Array.from({ length: 300_000 }, (_, n) => `é${n}`) });
  assert.deepEqual(await all(gate.pending()), [held]);
});

test("processes can upgrade layout 2 at once, and its lists keep their rows", async () => {
  const { dump, contents } = JSON.parse(readFileSync(new URL("./fixtures/sqlite-2.json", import.meta.url)));
  const file = newFile();
  new Database(file).exec(dump.join(";")).close();
  const open = `import { sqliteStore } from "confirmgate/sqlite"; await sqliteStore(process.argv[1]).chains();`;
  const options = { cwd: import.meta.dirname };
  await Promise.all(
    [1, 2, 3, 4].map(() => promisify(execFile)(process.execPath, ["--input-type=module", "-e", open, file], options)),
  );
  for (const [list, requests] of Object.entries({ pending: contents.pending, started: contents.unknown })) {
    const { keys } = await sqliteStore(file).list({ list, labels: [], limit: 100 });
    assert.deepEqual(
      keys,
      requests.map(({ id }) => id),
    );
  }
});

test("its files are private, and hold no argument, result, digest, token or key", async () => {
  const { gate, file, request, approve } = await start();
  const action = { ...mail, args: { password: "hunter2" } };
  const held = await request(action, { scope: "a" });
  await request(action);
  const token = await approve(held);
  await gate.run(action, () => "hunter3", { token, scope: "a" });
  const hex = [held.digest, token.slice(-64), secret];
  const hidden = ["hunter", "password", ...hex, ...hex.map((text) => Buffer.from(text, "hex"))];
  for (const name of readdirSync(dirname(file))) {
    const path = join(dirname(file), name);
    if (process.platform !== "win32") assert.equal(statSync(path).mode & 0o777, 0o600);
    const bytes = readFileSync(path);
    assert.deepEqual(
      hidden.filter((text) => bytes.includes(text)),
      [],
    );
  }
});

test("write access to the file cannot approve", async () => {
  const { gate, db, request, approve, result, ran } = await start();
  const [denied, granted, waiting] = [
    await request(mail, { scope: "a" }),
    await request(mail, { scope: "b" }),
    await request(refund(99)),
  ];
  await gate.reject(denied.id, { by: "lee" });
  await approve(granted);
  const copy = (column, from, to) =>
    db
      .prepare(
        `UPDATE confirmgate_rows SET ${column} = (SELECT ${column} FROM confirmgate_rows WHERE key = ?) WHERE key = ?`,
      )
      .run(from.id, to.id);

  copy("value", granted, denied);
  db.exec("UPDATE confirmgate_rows SET list = 'pending', place = 1 WHERE length(key) = 32");
  await assert.rejects(approve(denied), { code: "store_corrupt" });
  // Growing the core's memory in between changes nothing.
  gate.digest({ tool: "t", args: "x".repeat(1e6) });
  await assert.rejects(approve(denied), { code: "store_corrupt" });
  copy("args", granted, waiting);
  assert.deepEqual(await all(gate.pending()), []);
  assert.equal(await result(mail, { scope: "a" }), "pending");
  assert.deepEqual(ran, []);
});

for (const [name, sql] of Object.entries({
  "an edited entry": "UPDATE confirmgate_audit SET entry = replace(entry, 'denied', 'allowed') WHERE seq = 2",
  "a missing first entry": "DELETE FROM confirmgate_audit WHERE seq = 1",
  "a missing last entry": "DELETE FROM confirmgate_audit WHERE seq = 3",
  "a head used as a checkpoint": "DELETE FROM confirmgate_audit; UPDATE confirmgate_chains SET checkpoint = head",
  "a head moved back": `DELETE FROM confirmgate_audit WHERE seq = 3; UPDATE confirmgate_chains SET head =
    unhex('0200000000000000' || (SELECT entry ->> 'mac' FROM confirmgate_audit WHERE seq = 2) || substr(hex(head), 49))`,
})) {
  test(`${name} is found, also after more entries`, async () => {
    const { gate, db, result } = await start();
    for (let n = 0; n < 3; n++) await result({ tool: "drop_database" });
    db.exec(sql);
    assert.equal((await gate.verifyAudit()).ok, false);
    await result({ tool: "drop_database" });
    assert.equal((await gate.verifyAudit()).ok, false);
  });
}

test("by default no entry is cut, and a backdated one never is", async () => {
  for (const auditSeconds of [undefined, 86_400]) {
    const { gate, db, result, pass, audit } = await start();
    await result({ tool: "drop_database" });
    if (auditSeconds) {
      await gate.setRetention({ by: "kim", auditSeconds });
      db.exec("UPDATE confirmgate_audit SET at = 0, entry = json_set(entry, '$.at', 1)");
    }
    const before = await audit();
    await pass(auditSeconds ? 4 : 100);
    assert.deepEqual(await audit(), before);
  }
});

test("a file that it cannot use is refused, with the cause, and left alone", async () => {
  const { file, db } = await start();
  db.exec("UPDATE confirmgate_format SET version = 4");
  assert.throws(() => sqliteStore(file), { code: "store_failed", message: /format 4 .* upgrade confirmgate/ });
  const notes = newFile();
  writeFileSync(notes, "some notes\n".repeat(99));
  assert.throws(() => sqliteStore(notes), /not a database/);
  assert.equal(readFileSync(notes, "utf8"), "some notes\n".repeat(99));
  assert.throws(() => sqliteStore(join(newFile(), "gate.db")), GateError);
  assert.throws(() => sqliteStore(":memory:"), { code: "invalid_option" });
});
