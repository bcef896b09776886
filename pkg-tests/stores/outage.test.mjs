// The store itself fails. Effects are counted at a real receiver.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sqliteStore } from "confirmgate/sqlite";
import { newHome } from "../support/command.mjs";
import { all, assertHas, newFile, newFolder, setUp } from "../support/gate.mjs";
import { needsPostgres, needsRedis, needsSandbox } from "../support/needs.mjs";
import { recordingServer } from "../support/server.mjs";
import { startCluster, startPostgres, startProxy, startRedis } from "../support/servers.mjs";
import { gateAt, onServers, openStore } from "../support/stores.mjs";
import { until } from "../support/until.mjs";

const policy = {
  tools: { pay: "confirm", small: { lane: "allow", maxPerHour: 1e6 }, look: "read" },
  approvalSeconds: 3600,
};
const pay = (n) => ({ tool: "pay", args: { n } });
const failed = { code: "store_failed" };

async function start(t, url, agent) {
  const receiver = await recordingServer(t);
  const { gate, ...rest } = agent ?? (await gateAt(t, url, { policy }));
  const effect = async (args) => (await fetch(receiver.url, { method: "POST", body: JSON.stringify(args) })).text();
  const send = (action, options) => gate.run(action, effect, options);
  const effects = () => receiver.received.map(({ body }) => JSON.parse(body).n);
  /** The same gate works again, with nothing done to it. */
  const recovers = () => until(() => gate.run({ tool: "look" }, () => {}).catch(() => {}));
  async function isSound() {
    const started = (await all(gate.audit())).filter(
      ({ event, tool }) => /started|doubted/.test(event) && tool !== "look",
    );
    assert.ok(started.length >= effects().length);
    assert.deepEqual(effects(), [...new Set(effects())]);
    assert.equal((await gate.verifyAudit()).ok, true);
  }
  return { ...rest, gate, effect, send, effects, recovers, isSound };
}

onServers(["PostgreSQL", "Redis"], (server) => {
  test("a commit that is cut off runs nothing, and is not retried into a run", async (t) => {
    const proxy = await startProxy(t, await server.newUrl());
    const { gate, approved, send, effect, effects, recovers, isSound } = await start(t, proxy.url);
    const tokens = [await approved(pay(0)), await approved(pay(1)), await approved(pay(2))];
    for (const [n, cut] of ["before", "after"].entries()) {
      proxy.cut = cut;
      await assert.rejects(send(pay(n), { token: tokens[n] }), failed);
      await recovers();
      await gate.verifyAudit();
    }
    assert.deepEqual(effects(), []);
    assert.equal((await send(pay(0), { token: tokens[0] })).status, "done");
    assertHas(await send(pay(1), { token: tokens[1] }), { code: "already_used", outcome: "unknown" });

    const cutTheResult = (args) => effect(args).then(() => Object.assign(proxy, { cut: "before" }));
    const outcome = await gate.run(pay(2), cutTheResult, { token: tokens[2] });
    assert.deepEqual([outcome.status, outcome.unrecorded.code], ["done", "store_failed"]);
    await until(async () => (await send(pay(2), { token: tokens[2] }).catch(() => ({}))).outcome === "done");
    assert.deepEqual(effects(), [0, 2]);
    await isSound();
  });

  test("killed under load and restarted, it loses nothing that ran, and a waiting call goes on", async (t) => {
    const { gate, approve, send, effects, recovers, isSound, audit } = await start(t, await server.newUrl());
    const waiting = send(pay(-1), { ask() {} });
    const call = (n) => send({ tool: "small", args: { n } }, { scope: `job ${n % 7}`, callId: `${n}` });
    let [next, isDown] = [0, false];
    const load = async () => {
      while (!isDown) await call(next++).catch(({ code }) => assert.equal(code, "store_failed"));
    };
    const loading = Promise.all(Array.from({ length: 8 }, load));
    await until(() => effects().length > 50);
    await server.kill();
    isDown = true;
    await assert.rejects(call(next++), failed);
    await server.start();
    await loading;
    await recovers();
    for (let n = 0; n < next; n++) assert.match((await call(n)).code ?? "done", /^(done|already_used)$/);
    const recorded = new Set(
      (await audit()).filter(({ event }) => event === "started").map(({ callId }) => Number(callId)),
    );
    assert.deepEqual(
      effects().filter((n) => !recorded.has(n)),
      [],
    );
    await approve((await all(gate.pending()))[0]);
    assert.equal((await waiting).status, "done");
    await isSound();
  });
});

/** `fill` and `free` are done to the store's space. */
async function survivesBeingFull({ send, effects, isSound }, fill, free) {
  const call = (n) => send({ tool: "small", args: { n } }, { scope: "job".padEnd(900), callId: `${n}` });
  await call(0);
  await fill();
  let n = 1;
  await assert.rejects(async () => {
    for (; n < 10_000; n++) await call(n);
  }, failed);
  assert.equal(effects().length, n);
  await free();
  assert.equal((await call(n)).status, "done");
  await isSound();
}

test("Redis out of memory runs nothing, and recovers", needsRedis, async (t) => {
  const server = await startRedis();
  const agent = await start(t, await server.newUrl());
  t.after(server.stop);
  const limit = (bytes) => () => server.send("CONFIG", "SET", "maxmemory", bytes);
  await survivesBeingFull(agent, limit(1), limit(0));
});

test("PostgreSQL on a full disk runs nothing, and recovers", {
  skip: needsPostgres.skip || needsSandbox.skip,
}, async (t) => {
  const server = await startPostgres({ smallDisk: true });
  const url = await server.newUrl();
  const agent = await start(t, `${url}?options=-c%20default_tablespace%3Dsmall`);
  t.after(server.stop);
  await server.query("CREATE TABLE filler (n int) TABLESPACE small", url);
  const fill = () =>
    assert.rejects(server.query("INSERT INTO filler SELECT generate_series(1, 1000000)", url), { code: "53100" });
  await survivesBeingFull(agent, fill, () => server.query("DROP TABLE filler", url));
});

test("SQLite that cannot grow runs nothing, and recovers", { skip: process.platform !== "linux" }, async (t) => {
  const file = newFile();
  const agent = await start(t, file, await setUp({ policy, store: sqliteStore(file) }));
  const limit = (bytes) => execFileSync("prlimit", ["--pid", process.pid, `--fsize=${bytes}:`]);
  t.after(() => limit("unlimited"));
  await survivesBeingFull(
    agent,
    () => limit(statSync(`${file}-wal`).size + 50_000),
    () => limit("unlimited"),
  );
});

/** A gate whose first commit has to wait for `pause`. */
async function delayed(t, url, pause) {
  const store = await openStore(url);
  t.after(() => store.close());
  let paused;
  async function commit(commit) {
    paused ??= pause();
    await paused;
    return store.commit(commit);
  }
  return setUp({ policy, store: { ...store, commit }, clock: Date.now });
}

/** `mark`: what is written from now on will be lost. `lose` loses it. */
async function losingWrites(t, url, mark, lose) {
  const { gate, request, approved, approve, send, effects } = await start(t, url);
  const [other, later] = [await start(t, url), await start(t, url)];
  const resumed = new EventTarget();
  const slow = await start(
    t,
    url,
    await delayed(t, url, () => resumed.dispatchEvent(new Event("read")) && once(resumed, "go")),
  );
  const scoped = (n) => ({ scope: "job", callId: `${n}` });
  const calls = [
    [pay(0), { token: await approved(pay(0)) }],
    [pay(1), scoped(1)],
    [pay(2), scoped(2)],
  ];
  // The other gate gives this approval, and never sees it spent.
  await other.approve(await other.request(...calls[1]));
  const waiting = await request(...calls[2]);
  const contested = await request(pay(4), scoped(4));
  await mark();
  const token = await approve(waiting);
  await approve(contested);
  // It has read the approval as unspent, and its commit will arrive after the loss.
  const [late] = [slow.send(...calls[0]).catch(({ code }) => ({ code })), await once(resumed, "read")];
  for (const call of calls) assert.equal((await send(...call)).status, "done");
  await lose();
  const retry = (agent, call) => until(() => agent.send(...call).catch(() => {}));

  await until(() => all(slow.gate.pending()).catch(() => {}));
  resumed.dispatchEvent(new Event("go"));
  assert.match((await late).code, /^(already_used|store_failed)$/);
  assertHas(await retry(other, calls[1]), { code: "already_used", outcome: "unknown" });
  for (const call of calls.slice(0, 2))
    assertHas(await retry(later, call), { code: "already_used", outcome: "unknown" });
  assert.equal((await retry(later, [pay(2), { ...scoped(2), token }])).code, "bad_signature");
  assert.equal((await retry(later, calls[2])).status, "pending");
  assert.equal((await until(() => later.gate.review(waiting.id).catch(() => {}))).warnings[0].kind, "may_have_run");
  assert.equal((await until(() => all(later.gate.unknown()).catch(() => {}))).length, 2);

  // This rejection gets the version that the lost approval had.
  await later.gate.reject(contested.id, { by: "kim" });
  assert.equal((await retry({ send }, [pay(4), scoped(4)])).code, "rejected");
  for (const call of calls.slice(0, 2)) assert.equal((await retry({ send }, call)).code, "already_used");
  assert.equal((await send(pay(3), { token: await approved(pay(3)) })).status, "done");
  assert.deepEqual([effects(), other.effects(), later.effects(), slow.effects()], [[0, 1, 2, 3], [], [], []]);
  assert.equal((await gate.verifyAudit()).ok, true);
}

test("a PostgreSQL failover to a replica that is behind reopens no approval", needsPostgres, async (t) => {
  const primary = await startPostgres();
  const proxy = await startProxy(t, await primary.newUrl());
  let replica;
  async function fallBehind() {
    replica = await startPostgres({ replicaOf: primary });
    await replica.query("SELECT pg_promote()");
  }
  try {
    const lose = () => Object.assign(proxy, { target: replica.port }) && primary.kill();
    await losingWrites(t, proxy.url, fallBehind, lose);
  } finally {
    t.after(() => Promise.all([primary.stop(), replica?.stop()]));
  }
});

test("the command ends when its gate cannot be made", needsRedis, async (t) => {
  const server = await startRedis();
  t.after(server.stop);
  const options = { env: { CONFIRMGATE_SECRET: "short" }, timeout: 60_000 };
  assert.equal(newHome().run(["pending", "--store", await server.newUrl()], options).status, 1);
});

/** Takes a server back to an earlier state, as restoring its files from a backup does. */
function backUp(server) {
  const files = join(server.folder, "appendonlydir");
  const copy = join(newFolder(), "copy");
  cpSync(files, copy, { recursive: true });
  return async () => {
    await server.kill();
    cpSync(copy, files, { recursive: true });
    await server.start();
  };
}

test("a Redis that is restored from a backup reopens none", needsRedis, async (t) => {
  const server = await startRedis();
  let restore;
  try {
    await losingWrites(
      t,
      await server.newUrl(),
      () => (restore = backUp(server)),
      () => restore(),
    );
  } finally {
    t.after(server.stop);
  }
});

test("nor does a failover to a replica that is behind", needsRedis, async (t) => {
  const primary = await startRedis();
  const replica = await startRedis("--replicaof", "127.0.0.1", primary.port);
  const proxy = await startProxy(t, await primary.newUrl());
  const offset = ({ send }) => /master_repl_offset:(\d+)/.exec(send("INFO", "replication"))[1];
  async function fallBehind() {
    await until(() => offset(replica) === offset(primary));
    replica.send("REPLICAOF", "NO", "ONE");
  }
  try {
    await until(() => replica.send("INFO", "replication").includes("master_link_status:up"));
    await losingWrites(
      t,
      proxy.url,
      fallBehind,
      () => Object.assign(proxy, { target: replica.port }) && primary.kill(),
    );
  } finally {
    t.after(() => Promise.all([primary.stop(), replica.stop()]));
  }
});

test("nor does a whole cluster", needsRedis, async (t) => {
  const { nodes, newUrl, stop } = await startCluster();
  let restores;
  async function restart() {
    await Promise.all(restores.map((restore) => restore()));
    await until(() => nodes.every(({ send }) => send("CLUSTER", "INFO").includes("cluster_state:ok")));
  }
  try {
    await losingWrites(t, await newUrl(), () => (restores = nodes.map(backUp)), restart);
  } finally {
    t.after(stop);
  }
});
