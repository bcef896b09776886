// What one gate can do to the others on its store, by a wrong clock, secret or retention, and while they verify.

import assert from "node:assert/strict";
import { test } from "node:test";
import { newHome } from "../support/command.mjs";
import { all, HOUR, mail, policy, refund, secret, setUp } from "../support/gate.mjs";
import { gateAt, onServers, openStore } from "../support/stores.mjs";

const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
const read = { tool: "read_file" };
const hourly = { ...policy, auditSeconds: 3600 };

onServers(["SQLite", "PostgreSQL", "Redis"], (server, kind) => {
  /** Gates on one new store, whose clocks are `ahead` of one time. */
  async function fleet(t) {
    const url = await server.newUrl();
    const time = { now: Date.now() };
    const open = (options = {}, ahead = 0) => gateAt(t, url, { time, clock: () => time.now + ahead, ...options });
    return { url, time, open };
  }

  test("a clock that is a year ahead deletes and expires nothing, however often it is read", async (t) => {
    const { open, time } = await fleet(t);
    const long = { policy: { ...policy, auditSeconds: 30 * 86_400, requestSeconds: 86_400 } };
    const right = await open(long);
    const held = await right.request(mail);
    await right.gate.reject((await right.request(mail, { scope: "a" })).id, { by: "lee" });
    const call = { scope: "a", callId: "1", ifThrown: "unknown" };
    await assert.rejects(right.gate.run(refund(5), () => Promise.reject(new Error()), call));
    const entries = await right.audit();

    for (const ahead of [YEAR, YEAR, 2 * YEAR]) {
      const wrong = await open(long, ahead);
      await wrong.result(read);
      await all(wrong.gate.pending());
      await wrong.pass(3);
      assert.equal(await wrong.result(refund(5), call), "already_used");
    }
    time.now += HOUR;
    assert.deepEqual(await all(right.gate.pending()), [held]);
    assert.equal((await all(right.gate.unknown())).length, 1);
    assert.equal(await right.result(mail, { scope: "a" }), "rejected");
    assert.deepEqual((await right.audit()).slice(0, entries.length), entries);
  });

  test("once a clock is corrected, its entries, requests and counts are in nobody's way", async (t) => {
    const { open } = await fleet(t);
    const options = {
      policy: { tools: { ...policy.tools, ping: { lane: "allow", maxPerHour: 1 } }, auditSeconds: 3600, maxPending: 1 },
    };
    const right = await open(options);
    const wrong = await open(options, 30 * DAY);
    await right.result(read);
    for (let n = 0; n < 3; n++) await wrong.result(read);
    await wrong.result({ tool: "ping", args: 1 });
    await wrong.request(mail);
    await wrong.gate.close();
    assert.equal(await right.result({ tool: "ping", args: 2 }, { dryRun: true }), "dry_run");
    await right.pass(4);
    assert.deepEqual(await right.audit(), []);
    assert.deepEqual(await all(right.gate.pending()), []);
    assert.deepEqual([await right.result({ tool: "ping", args: 3 }), await right.result(mail)], ["done", "pending"]);
    assert.equal((await right.gate.verifyAudit()).ok, true);
  });

  test("a gate with another secret is refused, and writes nothing", async (t) => {
    const { open } = await fleet(t);
    const first = await open();
    const held = await first.request(mail);
    const another = "another application's secret, which is long enough";
    const foreign = await open({ secret: another });
    for (const call of [() => foreign.run(read), () => foreign.approve(held), () => foreign.gate.queue()])
      await assert.rejects(call, { code: "wrong_secret", message: /another secret/ });
    assert.deepEqual(await first.gate.verifyAudit(), { ok: true, entries: 1 });
    for (const ring of [[another, secret], another])
      assert.equal(await (await open({ secret: ring })).result(read), "done");
  });

  test("retention is the store's own, and changes only on purpose", async (t) => {
    const { url, open } = await fleet(t);
    await all((await open({ policy: hourly })).gate.pending());
    const first = await open();
    await first.result(read);
    const second = await open({ policy: hourly });
    await second.pass(4);
    await assert.rejects(second.run(read), {
      code: "invalid_policy",
      message: /keeps its audit for ever.*3600 seconds.*audit retain/,
    });
    assert.equal((await first.audit()).length, 2);

    const { stdout } = newHome().run(["audit", "retain", "3600", "--store", url], {
      env: { CONFIRMGATE_SECRET: secret },
    });
    assert.equal(stdout, "The store now keeps audit entries for 3600 seconds.\n");
    assert.equal((await first.audit()).at(-1).event, "retention");
    assert.equal(await second.result(read), "done");
    await second.gate.close();
    await first.pass(4);
    assert.deepEqual(await first.audit(), []);

    await first.gate.setRetention({ by: "kim", auditSeconds: Number.POSITIVE_INFINITY });
    await first.pass(4);
    assert.deepEqual(
      (await first.audit()).map(({ by, reason }) => [by, reason]),
      [["kim", "entries are kept for ever"]],
    );
  });

  test("an export verifies against an earlier checkpoint, though chains began and were cut in between", async (t) => {
    const { open } = await fleet(t);
    const work = async (scope) => {
      const agent = await open({ policy: hourly });
      for (const n of [1, 2]) await agent.result(refund(n), { scope });
      return agent;
    };
    const agent = await work("a");
    await agent.pass(1);
    await work("b");
    const checkpoint = await agent.gate.checkpoint();
    for (const [hours, scope] of [
      [0, "c"],
      [1, "d"],
      [3, "e"],
    ]) {
      await agent.pass(hours);
      await work(scope);
      const copy = await agent.audit();
      assert.deepEqual(await agent.gate.verifyAudit(copy, { checkpoint }), { ok: true, entries: copy.length });
      assert.equal((await agent.gate.verifyAudit(undefined, { checkpoint })).ok, true);
      for (const spoilt of [copy.slice(1), [], copy.toSpliced(1, 1)])
        assert.equal(
          (await agent.gate.verifyAudit(spoilt, { checkpoint })).ok,
          false,
          `${scope}: ${spoilt.length} entries`,
        );
    }
  });

  test("verifying reads the entries once, whatever other gates do meanwhile", async (t) => {
    const { url, time, open } = await fleet(t);
    const agent = await open({ policy: hourly });
    for (const alters of [false, true]) {
      await agent.result(refund(1), { scope: `${alters}` });
      const store = await openStore(url);
      t.after(() => store.close());
      let readings = 0;
      async function* entries() {
        await agent.pass(3);
        await (await open()).result(refund(1), { scope: `${alters} ${readings++}` });
        for await (const entry of store.entries()) yield alters ? entry.replace("refund", "other") : entry;
      }
      const { gate } = await setUp({ store: { ...store, entries }, time });
      assert.deepEqual([(await gate.verifyAudit()).ok, readings], [!alters, 1]);
    }
  });

  test("a gate that makes one call and is never closed has pruned every shard by then", async (t) => {
    const { url, time, open } = await fleet(t);
    const agent = await open();
    const held = await Promise.all(
      Array.from({ length: 64 }, (_, n) => agent.request(mail, { scope: `${kind} ${n}` })),
    );
    const store = await openStore(url);
    t.after(() => store.close());
    for (let day = 0; day < 3; day++) {
      time.now += DAY;
      const ended = new Promise(() => {});
      let isOver = false;
      const prune = (dueBy) => (isOver ? ended : store.prune(dueBy));
      await (await setUp({ store: { ...store, prune }, time })).result({ tool: "drop_database" });
      isOver = true;
    }
    assert.deepEqual(
      (
        await store.load(
          held.map(({ id }) => id),
          false,
        )
      ).filter(Boolean),
      [],
    );
  });
});
