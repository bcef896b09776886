import assert from "node:assert/strict";
import { test } from "node:test";
import { postgresStore } from "confirmgate/postgres";
import { redisStore } from "confirmgate/redis";
import pg from "pg";
import { createClient } from "redis";
import { newHome } from "../support/command.mjs";
import { all, HOUR, mail, refund, SECOND, secret, setUp } from "../support/gate.mjs";
import { startProxy } from "../support/servers.mjs";
import { gateAt, onServers, openStore } from "../support/stores.mjs";
import { until } from "../support/until.mjs";

const env = { CONFIRMGATE_SECRET: secret };

onServers(["PostgreSQL", "Redis", "Redis Cluster"], (server) => {
  test("the command and the inbox take its URL, and a waiting call wakes", async (t) => {
    const [url, home] = [await server.newUrl(), newHome()];
    const { gate, run, approved } = await gateAt(t, url);
    const command = (...args) => home.run(["--store", url, ...args], { env }).stdout;
    const waiting = run(mail, { ask() {} });
    await until(async () => (await all(gate.pending())).length);
    Object.assign(home.env, env, { CONFIRMGATE_STORE: url });
    const inbox = await home.serve(t, "--as", "lee");
    const post = (path, body, token) =>
      fetch(inbox.url + path, {
        method: "POST",
        headers: {
          origin: new URL(inbox.url).origin,
          "content-type": "application/json",
          authorization: `Bearer ${token}`,
        },
        body: JSON.stringify(body),
      }).then((response) => response.json());
    const { token } = await post("api/login", { code: (await inbox.link("lee")).split("=")[1] });
    await post("api/approve", JSON.parse(command("pending", "--json"))[0], token);
    assert.equal((await waiting).status, "done");

    const settle = (_, { idempotencyKey: id }) => [
      command("unknown").slice(0, 32) === id,
      command("resolve", id, "done"),
      command("unknown", "--json"),
    ];
    assert.deepEqual((await gate.run(mail, settle, { token: await approved(mail) })).value, [
      true,
      "Recorded.\n",
      "[]\n",
    ]);
    assert.equal(
      home.run(["audit", "verify", "-"], { input: command("audit", "export") }).stdout,
      "The audit verifies: 9 entries.\n",
    );
  });

  test("gates on the store's clock agree, however wrong their own are", async (t) => {
    const url = await server.newUrl();
    const [agent, approver] = [await gateAt(t, url, { clock: "store" }), await gateAt(t, url, { clock: "store" })];
    const real = Date.now;
    for (const skew of [2 * HOUR, -2 * HOUR]) {
      const held = await agent.request(mail);
      const wrong = t.mock.method(Date, "now", () => real() + skew);
      const token = await approver.approve(held);
      wrong.mock.restore();
      assert.equal(await agent.result(mail, { token }), "done");
    }
    assert.ok((await agent.audit()).every(({ at }) => Math.abs(at - real()) < HOUR));
  });
});

onServers(["PostgreSQL", "Redis"], (server, kind) => {
  test("spending takes at most two round trips, whoever opened and approved", async (t) => {
    const url = await server.newUrl();
    const [proxy, other] = [await startProxy(t, url), await gateAt(t, url)];
    // Connecting, checking the format and sending the scripts happen once, and pruning is not part of a call.
    const store = await openStore(proxy.url);
    const agent = await setUp({ store: { ...store, prune: () => false }, clock: Date.now });
    t.after(agent.gate.close);
    await agent.approved(mail);
    await all(agent.gate.pending());
    let n = 100;
    for (const [opener, approver] of [
      [agent, agent],
      [agent, other],
      [other, agent],
      [other, other],
    ]) {
      for (const by of ["token", "call id", "digest"]) {
        const [action, options] = [
          refund(n++),
          { scope: by === "token" ? undefined : `job ${n}`, callId: by === "call id" ? "1" : undefined },
        ];
        // A gate is given a chain with its first commit to a shard.
        for (const one of [other, agent]) await one.run({ tool: "drop_database" }, { scope: options.scope });
        const token = await approver.approve(await opener.request(action, options));
        const before = proxy.roundTrips;
        const { value } = await agent.gate.run(
          action,
          () => proxy.roundTrips - before,
          by === "token" ? { token } : options,
        );
        assert.ok(value <= 2, `${value} round trips by ${by}, case ${n}`);
      }
    }
  });

  test("it holds no argument, digest or token in the clear", async (t) => {
    const url = await server.newUrl();
    const { request, approve } = await gateAt(t, url);
    const held = await request({ ...mail, args: { note: "hunter2" } }, { scope: "a" });
    const hidden = ["hunter2", held.digest, (await approve(held)).slice(-64)];
    let dump = "";
    if (kind === "Redis") {
      const keys = server
        .send("KEYS", `${new URL(url).searchParams.get("prefix")}:*:[ra]:*`)
        .trim()
        .split("\n");
      for (const key of keys) dump += server.send("GET", key);
    } else
      dump = JSON.stringify(
        (await server.query("SELECT encode(value || coalesce(args, ''), 'escape') FROM confirmgate_rows", url)).rows,
      );
    assert.ok(dump.length > 500);
    assert.deepEqual(
      hidden.filter((text) => dump.includes(text)),
      [],
    );
  });

  test("a newer format is refused, and nothing runs", async (t) => {
    const url = await server.newUrl();
    await (await gateAt(t, url)).request(mail);
    if (kind === "Redis") {
      const prefix = new URL(url).searchParams.get("prefix");
      for (const shard of "0123456789abcdef") server.send("HSET", `${prefix}:{${prefix}${shard}}:meta`, "format", 3);
    } else await server.query("UPDATE confirmgate_format SET version = 3", url);
    const { run, ran } = await gateAt(t, url);
    for (const action of [{ tool: "read_file" }, refund(5)])
      await assert.rejects(run(action), {
        code: "store_failed",
        message: /format 3 and this version reads 2; upgrade confirmgate/,
      });
    assert.deepEqual(ran, []);
  });
});

onServers(["PostgreSQL"], (server) => {
  test("a commit that is stuck holds up no other scope", async (t) => {
    const url = await server.newUrl();
    const { approved, result } = await gateAt(t, url);
    await approved(mail, { scope: "stuck" });
    const locker = new pg.Client(url);
    await locker.connect();
    await locker.query("BEGIN; SELECT FROM confirmgate_rows FOR UPDATE");
    const stuck = result(mail, { scope: "stuck" });
    await until(async () => (await server.query("SELECT FROM pg_locks WHERE NOT granted")).rowCount);
    // Long enough for its chain to be offered to others as idle.
    await new Promise((resolve) => setTimeout(resolve, 1100));
    for (const scope of ["a", "b", "c"])
      assert.equal(await result(mail, { scope, token: await approved(mail, { scope }) }), "done");
    await locker.end();
    assert.equal(await stuck, "done");
  });

  test("it works with a pool of one, in a schema, at the strictest isolation", async () => {
    const connectionString = await server.newUrl();
    await server.query("CREATE SCHEMA agents", connectionString);
    const options = "-c search_path=agents -c default_transaction_isolation=serializable -c synchronous_commit=off";
    const pools = [1, 4].map((max) => new pg.Pool({ connectionString, options, max }));
    const agents = await Promise.all(pools.map((pool) => setUp({ store: postgresStore(pool) })));
    const results = await Promise.all(
      Array.from({ length: 40 }, (_, n) => agents[n % 2].result(refund(5, `${n}`), { scope: "a" })),
    );
    assert.equal(results.filter((result) => result === "done").length, 20);
    for (const { gate } of agents) await gate.close();
    assert.equal((await pools[0].query("SELECT FROM agents.confirmgate_chains")).rowCount > 0, true);
    await Promise.all(pools.map((pool) => pool.end()));
    assert.throws(() => postgresStore(new pg.Client()), { code: "invalid_option", message: /needs a pg.Pool/ });
  });
});

onServers(["Redis"], (server) => {
  test("it takes a client of either protocol, leaves it open, and lets no key expire", async () => {
    for (const RESP of [2, 3]) {
      const client = await createClient({ url: `redis://127.0.0.1:${server.port}`, RESP }).connect();
      const { gate, approved, result } = await setUp({ store: redisStore(client) });
      assert.equal(await result(mail, { token: await approved(mail) }), "done");
      await gate.close();
      assert.match(await client.info("keyspace"), /expires=0/);
      client.destroy();
    }
    assert.throws(() => redisStore("redis://"), { code: "invalid_option" });
  });

  test("a wrong password is an error that does not show it", () => {
    const { status, stderr } = newHome().run(["pending", "--store", `redis://lee:hunter2@127.0.0.1:${server.port}`], {
      env,
    });
    assert.equal(status, 1);
    assert.match(stderr, /cannot connect to Redis at 127.0.0.1:\d+: WRONGPASS/);
    assert.doesNotMatch(stderr, /hunter2/);
  });
});

for (const [skew, after, expected] of [
  [5 * SECOND, 0, "done"],
  [5 * SECOND + 1, 0, "expired"],
  [5 * SECOND, 65 * SECOND - 1, "done"],
  [5 * SECOND, 65 * SECOND, "expired"],
  [-20 * SECOND, 40 * SECOND - 1, "done"],
  [-20 * SECOND, 40 * SECOND, "expired"],
  [-60 * SECOND, 0, "expired"],
]) {
  test(`with the approver's clock ${skew} ms ahead, a call ${after} ms later is ${expected}`, async () => {
    const agent = await setUp();
    const approver = await setUp({ store: agent.store, time: { now: agent.time.now + skew } });
    const token = await approver.approve(await agent.request(mail));
    agent.time.now += after;
    assert.equal(await agent.result(mail, { token }), expected);
  });
}
