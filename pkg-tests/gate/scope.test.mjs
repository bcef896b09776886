import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertHas, HOUR, mail, onEachStore, refund, setUp } from "../support/gate.mjs";

const scope = "chat";
const other = { ...mail, args: { to: "bo@example.test" } };

onEachStore("approval by scope", (newStore) => {
  const start = () => setUp({ store: newStore() });

  test("is found by digest, and a repeat opens a new request", async () => {
    const { gate, request, approve, result } = await start();
    const [first, again] = await Promise.all([request(mail, { scope }), request(mail, { scope })]);
    assert.deepEqual(again, first);
    assert.equal((await all(gate.pending())).length, 1);
    await approve(first);
    assert.equal(await result(mail, { scope: "another chat" }), "pending");
    assert.equal(await result(mail, { scope }), "done");
    assert.notEqual((await request(mail, { scope })).id, first.id);
  });

  test("is found by call id alone when one is given", async () => {
    const { request, approve, result, run } = await start();
    const first = await request(mail, { scope, callId: "c1" });
    assert.equal((await request(mail, { scope, callId: "c1" })).id, first.id);
    await approve(first);
    assert.notEqual((await request(mail, { scope, callId: "c2" })).id, first.id);
    assert.equal(await result(other, { scope, callId: "c1" }), "action_mismatch");
    assert.equal(await result(mail, { scope, callId: "c1" }), "done");
    assertHas(await run(mail, { scope, callId: "c1" }), { code: "already_used", outcome: "done" });
  });

  test("does not confuse a scope and a call id that join alike", async () => {
    const { approved, result } = await start();
    await approved(mail, { scope: "a:b", callId: "c" });
    assert.equal(await result(mail, { scope: "a", callId: "b:c" }), "pending");
    assert.equal(await result(mail, { scope: "a:", callId: "bc" }), "pending");
    for (const bad of ["", "\ud800", 7, null, "x".repeat(1025)])
      await assert.rejects(result(mail, { scope: bad }), { code: "invalid_option" });
  });

  test("stays rejected for as long as a request would wait", async () => {
    const { gate, request, run, result, time } = await start();
    const { id } = await request(mail, { scope, callId: "c1" });
    assert.equal(await gate.reject(id, { by: "lee", reason: 'Wrong "Ana"\n🙂' }), undefined);
    time.now += HOUR - 1;
    for (const callId of ["c1", "c2", undefined]) {
      const { code, reason } = await run(mail, { scope, callId });
      assert.equal(code, "rejected");
      assert.match(reason, /lee rejected this action: Wrong "Ana"\n🙂/);
    }
    time.now += 1;
    assert.equal(await result(mail, { scope }), "pending");
  });
});

onEachStore("the allow lane", (newStore) => {
  const start = (options) => setUp({ store: newStore(), ...options });

  test("runs an action once, then asks", async () => {
    const { run, result, request, approve, ran } = await start();
    assert.equal(await result(refund(5), { scope, callId: "c1" }), "done");
    assertHas(await run(refund(5), { scope, callId: "c1" }), { code: "already_used", outcome: "done" });
    assert.equal((await run(refund(5), { scope, dryRun: true })).lane, "confirm");
    const held = await request(refund(5), { scope, callId: "c2" });
    assert.match(held.reason, /already run/);
    assert.equal(await result(refund(5), { scope: "another chat" }), "done");
    await approve(held);
    assert.equal(await result(refund(5), { scope, callId: "c2" }), "done");
    assert.equal(ran.length, 3);
  });

  for (const options of [{ scope }, {}]) {
    test(`holds under calls made at once, with ${JSON.stringify(options)}`, async () => {
      const { result, ran } = await start();
      await Promise.all(Array.from({ length: 10 }, () => result(refund(5), options)));
      assert.equal(ran.length, 1);
      await Promise.all(Array.from({ length: 30 }, (_, n) => result(refund(5, `B${n}`), options)));
      assert.equal(ran.length, 20);
    });
  }

  test("counts a sliding hour", async () => {
    const { result, time } = await start({ policy: { tools: { refund: { lane: "allow", maxPerHour: 2 } } } });
    const results = [];
    for (const [n, wait] of [0, HOUR / 2, HOUR / 2 - 1, 1, 0].entries()) {
      time.now += wait;
      results.push(await result(refund(n), { scope }));
    }
    assert.deepEqual(results, ["done", "done", "pending", "done", "pending"]);
  });

  test("lets a rule be repeatable, within the strictest cap of those that match", async () => {
    const when = { amount: "any", currency: "any", order: "any" };
    const rules = [5, 3].map((maxPerHour) => ({ when, lane: "allow", repeatable: true, maxPerHour }));
    const { result, ran } = await start({ policy: { tools: { refund: { rules } } } });
    for (let n = 0; n < 5; n++) await result(refund(1), { scope });
    assert.equal(ran.length, 3);
  });
});

onEachStore("a call that was told to repeat itself", (newStore) => {
  async function start() {
    const told = [];
    const base = await setUp({ store: newStore(), notify: ({ id }) => told.push(id) });
    const as = (callId, mayBeRetry = true) => ({ scope: "chat", callId, mayBeRetry });
    const { request } = await base.gate.hold(mail, as("1"));
    assert.equal((await base.run(mail, as("1"))).request.id, request.id);
    return { ...base, as, told, first: request };
  }

  test("leaves its request to a repeat that may be a retry, and nobody is told of it twice", async () => {
    const { gate, as, first, told, request, approve, result } = await start();
    assert.equal((await gate.hold(mail, as("2"))).request.id, first.id);
    assert.equal(await gate.find({ scope: "chat", callId: "2" }), first.id);
    const own = await request(mail, as("3", false));
    await approve(first);
    assert.deepEqual([await result(mail, as("2")), await result(mail, as("1"))], ["done", "already_used"]);
    await gate.close();
    assert.deepEqual(told, [first.id, own.id]);
  });

  test("also after an edit", async () => {
    const { gate, as, first } = await start();
    const edit = await gate.edit(first.id, { by: "lee", digest: first.digest, args: { to: "bo" } });
    assert.equal((await gate.hold(mail, as("2"))).request.id, edit.id);
    assert.equal(await gate.find({ scope: "chat", callId: "2" }), edit.id);
  });

  test("not once it has expired", async () => {
    const { as, first, time, request, result } = await start();
    time.now += 2 * HOUR;
    assert.notEqual((await request(mail, as("2"))).id, first.id);
    assert.equal(await result(mail, as("1")), "expired");
  });
});
