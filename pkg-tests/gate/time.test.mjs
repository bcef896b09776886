import assert from "node:assert/strict";
import { test } from "node:test";
import { all, HOUR, mail, onEachStore, policy, refund, SECOND, setUp } from "../support/gate.mjs";

onEachStore("lifetimes", (newStore) => {
  const start = (options) => setUp({ store: newStore(), ...options });

  test("an approval lasts 60 seconds from when it is given", async () => {
    const { request, approve, result, time } = await start();
    const requests = [await request(mail), await request(mail)];
    time.now += HOUR - 1;
    const [first, second] = await Promise.all(requests.map(approve));
    time.now += 60 * SECOND - 1;
    assert.equal(await result(mail, { token: first }), "done");
    time.now += 1;
    assert.equal(await result(mail, { token: second }), "expired");
  });

  test("a request waits an hour", async () => {
    const { gate, request, approve, result, time } = await start();
    const [plain, scoped] = [await request(mail), await request(mail, { scope: "a", callId: "c" })];
    time.now += HOUR;
    await assert.rejects(approve(plain), { code: "expired" });
    assert.equal(await result(mail, { scope: "a", callId: "c" }), "expired");
    const again = await request(mail, { scope: "a", callId: "c" });
    assert.notEqual(again.id, scoped.id);
    assert.deepEqual(await all(gate.pending()), [again]);
  });

  test("a scope is told of an expired approval, and may then ask again", async () => {
    const { approved, result, time } = await start();
    await approved(mail, { scope: "a" });
    time.now += 60 * SECOND;
    assert.equal(await result(mail, { scope: "a" }), "expired");
    assert.equal(await result(mail, { scope: "a" }), "pending");
  });

  test("a tool has its own", async () => {
    const tools = { send_email: { requestSeconds: 10, approvalSeconds: 300 } };
    const { request, approve, result, time } = await start({ policy: { tools, approvalSeconds: 1 } });
    const held = await request(mail);
    assert.equal(held.expiresAt, time.now + 10 * SECOND);
    const token = await approve(held);
    time.now += 299 * SECOND;
    assert.equal(await result(mail, { token }), "done");
  });

  test("a clock that steps back revives nothing, in any gate", async () => {
    const { gate, request, approved, result, time, store } = await start();
    const then = time.now;
    const [held, token] = [await request(mail), await approved(mail)];
    time.now += HOUR;
    assert.equal(await result(mail, { token }), "expired");
    assert.deepEqual(await all(gate.pending()), []);
    time.now = then;
    const restarted = await setUp({ store, time });
    assert.equal(await restarted.result(mail, { token }), "expired");
    await assert.rejects(restarted.approve(held), { code: "expired" });
  });

  test("a gate that saw the time pass remembers it, and still works afterwards", async () => {
    const { approved, result, time } = await start();
    const then = time.now;
    const stale = await approved(mail);
    time.now += 2 * HOUR;
    await result({ tool: "read_file" });
    time.now = then;
    assert.equal(await result(mail, { token: stale }), "expired");
    const [fresh, late] = [await approved(mail), await approved(mail)];
    assert.equal(await result(mail, { token: fresh }), "done");
    time.now += 60 * SECOND;
    assert.equal(await result(mail, { token: late }), "expired");
  });

  test("a jump that has been corrected has no effect on later requests", async () => {
    const { request, approve, result, time } = await start();
    const then = time.now;
    for (time.now of [then, then + 30 * 24 * HOUR, then + 1, then + 5 * 24 * HOUR]) await result({ tool: "read_file" });
    const held = await request(mail);
    time.now -= 1;
    assert.equal(await result(mail, { token: await approve(held) }), "done");
  });

  test("an approval from more than five seconds in the future is refused", async () => {
    const { approved, time, store } = await start();
    const behind = async (ms) =>
      (await setUp({ store, time: { now: time.now - ms } })).result(mail, { token: await approved(mail) });
    assert.equal(await behind(5 * SECOND), "done");
    assert.equal(await behind(5 * SECOND + 1), "expired");
  });

  test("a clock that gives no time runs nothing", async () => {
    const { result, time, ran } = await start();
    for (time.now of [Number.NaN, -1, new Date(), undefined, Number.POSITIVE_INFINITY]) {
      await assert.rejects(result(refund(5)), { code: "invalid_option" });
    }
    assert.deepEqual(ran, []);
  });

  test("a finished request is pruned after a day, and nothing reopens", async () => {
    const { approved, result, request, time, store, ran, pass } = await start();
    const options = { scope: "a", callId: "c" };
    const { id } = await request(mail, options);
    const token = await approved(mail, options);
    await result(mail, options);
    const then = time.now;
    time.now += 24 * HOUR - 1;
    assert.equal(await result(mail, { token, scope: "a" }), "already_used");
    time.now += 1;
    assert.equal(await result(mail, { token, scope: "a" }), "unknown_token");
    await pass(4);
    assert.equal(await result(mail, options), "pending");
    assert.deepEqual(await store.load([id], true), [undefined]);
    time.now = then;
    assert.equal(await result(mail, { token, scope: "a" }), "unknown_token");
    assert.equal(ran.length, 1);
  });

  test("an unused approval that was seen a day later stays dead when the clock steps back", async () => {
    for (const lastPrune of [24 * HOUR, 25 * HOUR]) {
      const { approved, result, time, store, ran } = await start({ policy: { ...policy, requestSeconds: 90_000 } });
      const then = time.now;
      const token = await approved(mail);
      await approved(mail, { scope: "kept for longer" });
      time.now += lastPrune;
      await result({ tool: "drop_database" });
      time.now += 60 * SECOND;
      assert.match(await result(mail, { token }), /^(expired|unknown_token)$/);
      time.now = then;
      const restarted = await setUp({ store, time });
      assert.match(await restarted.result(mail, { token }), /^(expired|unknown_token)$/);
      assert.deepEqual([...ran, ...restarted.ran], []);
    }
  });

  test("arguments are dropped when a request ends or its time is up", async () => {
    const { gate, request, pass, store } = await start();
    const [rejected, ignored] = [await request(mail), await request(mail)];
    const kept = async ({ id }) => (await store.load([id], true))[0].args?.length > 0;
    await gate.reject(rejected.id, { by: "lee" });
    assert.deepEqual([await kept(rejected), await kept(ignored)], [false, true]);
    await pass(3);
    assert.equal(await kept(ignored), false);
  });

  test("old audit entries are cut behind a mark", async () => {
    const { gate, result, pass, audit } = await start({ policy: { ...policy, auditSeconds: 3600 } });
    for (let n = 0; n < 600; n++) await result({ tool: "read_file" });
    const exported = await audit();
    await pass(2);
    await result({ tool: "drop_database" });
    await result({ tool: "drop_database" });
    const kept = await audit();
    assert.deepEqual(
      kept.map(({ seq }) => seq),
      [1201, 1202],
    );
    assert.deepEqual(await gate.verifyAudit(), { ok: true, entries: 2 });
    assert.deepEqual(await gate.verifyAudit([...exported, ...kept]), { ok: true, entries: 1202 });
    assert.equal((await gate.verifyAudit(kept.slice(1))).ok, false);
  });
});

test("the memory store keeps a day of audit by default", async () => {
  const { result, pass, audit } = await setUp();
  await result({ tool: "drop_database" });
  await pass(25);
  await result({ tool: "drop_database" });
  assert.deepEqual(
    (await audit()).map(({ seq }) => seq),
    [2],
  );
});
