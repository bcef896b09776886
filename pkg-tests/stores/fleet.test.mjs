// Many processes on one store. `npm run test:full` runs these at their full size.

import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import fc from "fast-check";
import { all, assertHas } from "../support/gate.mjs";
import { FULL, SEED } from "../support/needs.mjs";
import { recordingServer } from "../support/server.mjs";
import { DURABLE_STORES, gateAt, onServers } from "../support/stores.mjs";

const [APPROVALS, KILLS] = FULL ? [10_000, 200] : [200, 14];
/** Each is named after the number of commits before it: the request, the approval, the start and the result. */
const STEPS = [0, 1, 2, 3]
  .flatMap((commits) => ["begun", "sent", "answered"].map((phase) => `${commits} commit ${phase}`))
  .concat("3 before the effect", "3 after the effect");
const policy = { tools: { pay: "confirm" }, approvalSeconds: 3600, maxPending: 10_000 };
const pay = (n) => ({ tool: "pay", args: { n } });
const numbers = (received) => received.map(({ body }) => JSON.parse(body).n).sort((a, b) => a - b);

/** Gives what starts its task, so that several can start at once. */
async function member() {
  const child = fork(new URL("../support/member.mjs", import.meta.url), {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  await once(child, "message");
  return async (task) => {
    child.send({ policy, ...task });
    const [code, signal] = await once(child, "exit");
    return signal ?? code;
  };
}

onServers(DURABLE_STORES, (server) => {
  test(`8 processes racing over ${APPROVALS} approvals start each once`, async (t) => {
    const [url, receiver] = [await server.newUrl(), await recordingServer(t)];
    const { gate, approved } = await gateAt(t, url, { policy });
    const calls = [];
    for (let n = 0; n < APPROVALS; n++) {
      const options = n % 2 ? { scope: `job ${n % 50}`, callId: `${n}` } : {};
      const token = await approved(pay(n), options);
      calls.push([pay(n), n % 2 ? options : { token }]);
    }
    const members = await Promise.all(Array.from({ length: 8 }, member));
    const ends = await Promise.all(members.map((start) => start({ url, receiver: receiver.url, calls })));
    assert.deepEqual(ends, Array(8).fill(0));
    assert.deepEqual(
      numbers(receiver.received),
      calls.map((_, n) => n),
    );
    assert.deepEqual(await gate.verifyAudit(), { ok: true, entries: APPROVALS * (4 + 7) });
  });

  test("8 processes can be the first to use a store, and their chains are reused", async (t) => {
    const [url, receiver] = [await server.newUrl(), await recordingServer(t)];
    const members = await Promise.all(Array.from({ length: 8 }, member));
    await Promise.all(
      members.map((start, n) => start({ url, receiver: receiver.url, calls: [[pay(n), { scope: "job" }]] })),
    );
    assert.deepEqual(numbers(receiver.received), [0, 1, 2, 3, 4, 5, 6, 7]);
    await new Promise((resolve) => setTimeout(resolve, 1100));
    const { gate, store, result } = await gateAt(t, url, { policy });
    const before = (await store.chains()).length;
    assert.equal(await result(pay(9), { scope: "job" }), "pending");
    assert.equal((await store.chains()).length, before);
    assert.deepEqual(await gate.verifyAudit(), { ok: true, entries: 33 });
  });

  test(`${KILLS} processes killed at every step leave no effect twice, and none unrecorded`, async (t) => {
    const [url, receiver] = [await server.newUrl(), await recordingServer(t)];
    const { gate, approve, run, audit } = await gateAt(t, url, { policy });
    const effect = async (args) => (await fetch(receiver.url, { method: "POST", body: JSON.stringify(args) })).text();
    const unknown = [];
    let next = member();
    for (const [n, micros] of fc.sample(fc.nat(1500), { seed: SEED, numRuns: KILLS, unbiased: true }).entries()) {
      const call = [pay(n), { scope: "job", callId: `${n}` }];
      const start = await next;
      if (n + 1 < KILLS) next = member();
      const ending = await start({
        url,
        receiver: receiver.url,
        calls: [call],
        crash: { step: STEPS[n % STEPS.length], delay: micros / 1000 },
      });
      assert.equal(ending, "SIGKILL");
      // The agent's retry, which goes on from wherever the dead one got to.
      let outcome = await gate.run(call[0], effect, call[1]);
      if (outcome.request) await approve(outcome.request).catch(({ code }) => assert.equal(code, "not_pending"));
      if (outcome.request) outcome = await gate.run(call[0], effect, call[1]);
      assert.match(outcome.code ?? outcome.status, /^(done|already_used)$/);
      if ((await run(...call)).outcome === "unknown") unknown.push(n);
    }

    const effects = numbers(receiver.received);
    assert.deepEqual(effects, [...new Set(effects)]);
    const started = (await audit()).filter(({ event }) => event === "started").map(({ callId }) => Number(callId));
    assert.deepEqual(
      started.sort((a, b) => a - b),
      Array.from({ length: KILLS }, (_, n) => n),
    );
    assert.deepEqual(
      started.filter((n) => !effects.includes(n) && !unknown.includes(n)),
      [],
    );
    assert.ok(unknown.some((n) => effects.includes(n)) && unknown.some((n) => !effects.includes(n)));

    const listed = await all(gate.unknown());
    assert.deepEqual(
      listed.map(({ callId }) => Number(callId)).sort((a, b) => a - b),
      unknown,
    );
    for (const { id, callId } of listed) {
      const outcome = effects.includes(Number(callId)) ? "done" : "failed";
      await gate.resolve(id, { by: "operator", outcome, note: "asked the receiver" });
      assertHas(await run(pay(Number(callId)), { scope: "job", callId }), { code: "already_used", outcome });
      await assert.rejects(gate.resolve(id, { by: "operator", outcome }), { code: "not_unknown" });
    }
    assert.deepEqual([await all(gate.unknown()), (await gate.verifyAudit()).ok], [[], true]);
    t.diagnostic(`${effects.length} effects, ${unknown.length} unknown`);
  });
});
