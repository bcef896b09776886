// PostgreSQL and Redis as people deploy them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { postgresStore } from "confirmgate/postgres";
import { redisStore } from "confirmgate/redis";
import pg from "pg";
import * as redis6 from "redis";
import * as redis5 from "redis5";
import { all, mail, refund, setUp } from "../support/gate.mjs";
import { needsPgBouncer, needsRedis } from "../support/needs.mjs";
import { startPgBouncer, startRedis, startSentinel } from "../support/servers.mjs";
import { gateAt, onServers } from "../support/stores.mjs";
import { until } from "../support/until.mjs";

const range = (length) => Array.from({ length }, (_, index) => index);

/** Each gate runs its share of approved actions, a few at a time, and all of them must be recorded once. */
async function workTogether(agents, each) {
  const cycle = async ({ approved, run }, n) => {
    const options = { scope: `job ${n % 5}`, callId: `${n}` };
    await approved(refund(100 + n), options);
    const { status, unrecorded } = await run(refund(100 + n), options);
    assert.deepEqual([status, unrecorded], ["done", undefined]);
  };
  await Promise.all(agents.flatMap((agent, index) => range(each).map((n) => cycle(agent, index * each + n))));
  const [{ gate, audit }] = agents;
  assert.deepEqual(await all(gate.unknown()), []);
  assert.equal((await audit()).filter(({ event }) => event === "finished").length, agents.length * each);
  assert.equal((await gate.verifyAudit()).ok, true);
}

onServers(["PostgreSQL"], (server) => {
  async function agentsOn(t, count, config) {
    const pools = range(count).map(() => new pg.Pool({ max: 3, ...config }));
    const agents = await Promise.all(pools.map((pool) => setUp({ store: postgresStore(pool) })));
    t.after(() => Promise.all(agents.map(({ gate }, index) => gate.close().then(() => pools[index].end()))));
    return agents;
  }

  for (const level of ["serializable", "repeatable\\ read"]) {
    test(`at ${level}, every finished action has its result`, async (t) => {
      const options = `-c default_transaction_isolation=${level}`;
      await workTogether(await agentsOn(t, 16, { connectionString: await server.newUrl(), options }), 10);
    });
  }

  test("behind PgBouncer in transaction mode, every call works", needsPgBouncer, async (t) => {
    const bouncer = await startPgBouncer(server);
    const connectionString = Object.assign(new URL(await server.newUrl()), { port: bouncer.port }).href;
    const agents = await agentsOn(t, 8, { connectionString });
    t.after(bouncer.stop);
    await workTogether(agents, 12);
  });

  test("a schema has its own tables, though a later one on the path has some", async (t) => {
    const connectionString = await server.newUrl();
    await server.query("CREATE SCHEMA b", connectionString);
    const [first] = await agentsOn(t, 1, { connectionString });
    await first.request(mail);
    const [second] = await agentsOn(t, 1, { connectionString, options: "-c search_path=b,public" });
    assert.deepEqual(await all(second.gate.pending()), []);
    await second.result(refund(5));
    assert.deepEqual([(await first.audit()).length, (await second.audit()).length], [1, 2]);
  });

  test("calls in flight together share commits, and a lone call has its own", async (t) => {
    const url = await server.newUrl();
    const { result } = await gateAt(t, url);
    const commits = async () => (await server.query("SELECT FROM confirmgate_audit", url)).rowCount;
    await result({ tool: "drop_database" });
    assert.equal(await commits(), 1);
    const results = await Promise.all(range(64).map((n) => result(refund(5), { scope: `${n}` })));
    assert.deepEqual(new Set(results), new Set(["done"]));
    assert.ok((await commits()) < 32);
  });
});

for (const [settings, named] of [
  [
    ["--appendonly", "no", "--appendfsync", "everysec"],
    /`appendonly yes` \(it is no\), `appendfsync always` \(it is everysec\)/,
  ],
  [["--no-appendfsync-on-rewrite", "yes"], /`no-appendfsync-on-rewrite no`/],
  [["--maxmemory-policy", "allkeys-lru"], /`maxmemory-policy noeviction` \(it is allkeys-lru\)/],
]) {
  test(`Redis with ${settings.join(" ")} is refused, whatever the operator says`, needsRedis, async (t) => {
    const server = await startRedis(...settings);
    const url = await server.newUrl();
    const agents = [await gateAt(t, url), await gateAt(t, `${url}&durable=true`)];
    t.after(server.stop);
    for (const { run } of agents)
      await assert.rejects(run({ tool: "read_file" }), { code: "store_failed", message: named });
    assert.deepEqual([agents.flatMap(({ ran }) => ran), server.send("DBSIZE").trim()], [[], "0"]);
  });
}

test("a Redis that hides its settings needs the operator's word", needsRedis, async (t) => {
  for (const hiding of [
    ["--rename-command", "CONFIG", ""],
    ["--user", "default", "on", "nopass", "~*", "+@all", "-config"],
  ]) {
    const server = await startRedis(...hiding);
    const url = await server.newUrl();
    const doubtful = await gateAt(t, url);
    const promised = await gateAt(t, `${url}&durable=true`);
    t.after(server.stop);
    await assert.rejects(doubtful.run(refund(5)), {
      code: "store_failed",
      message: /does not show its settings.*durable: true/,
    });
    assert.equal(await promised.result(refund(5)), "done");
  }
});

test("a Redis that comes back with unsafe settings is refused from then on", needsRedis, async (t) => {
  const server = await startRedis("--appendfsync", "everysec");
  server.send("CONFIG", "SET", "appendfsync", "always");
  const { result, run, ran } = await gateAt(t, await server.newUrl());
  t.after(server.stop);
  assert.equal(await result(refund(5)), "done");
  await server.kill().then(server.start);
  await until(() => run(refund(6)).then(assert.fail, ({ message }) => /appendfsync always/.test(message)));
  assert.equal(ran.length, 1);
});

test("a replica has an action's start before the action runs", needsRedis, async (t) => {
  const primary = await startRedis();
  const replica = await startRedis("--replicaof", "127.0.0.1", primary.port);
  await until(() => /state=online/.test(primary.send("INFO", "replication")));
  const { gate } = await gateAt(t, await primary.newUrl());
  t.after(() => Promise.all([primary.stop(), replica.stop()]));
  const { value } = await gate.run(refund(5), () => primary.send("INFO", "commandstats"));
  assert.match(value, /cmdstat_wait:/);
});

for (const [version, { createSentinel, createClient }] of Object.entries({ 5.8: redis5, 6: redis6 })) {
  test(`a client and a sentinel of redis ${version} work`, needsRedis, async (t) => {
    const server = await startRedis();
    const sentinel = await startSentinel(server);
    const clients = [
      createSentinel({ name: "primary", sentinelRootNodes: [{ host: "127.0.0.1", port: sentinel.port }] }),
      createClient({ url: `redis://127.0.0.1:${server.port}` }),
    ];
    t.after(async () => {
      for (const client of clients) await client.close();
      await Promise.all([sentinel.stop(), server.stop()]);
    });
    for (const client of clients) await client.connect();
    const agents = await Promise.all(clients.map((client) => setUp({ store: redisStore(client) })));
    await workTogether(agents, 4);
    for (const { gate } of agents) await gate.close();
  });
}
