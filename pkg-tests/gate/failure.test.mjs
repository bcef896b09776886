import assert from "node:assert/strict";
import { test } from "node:test";
import { createGate, memoryStore } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";
import { all, assertHas, mail, newFile, onEachStore, policy, refund, setUp } from "../support/gate.mjs";

/** `fault.when`: a commit fails "before" or "after" it takes effect. */
function faulty(store, fault) {
  async function commit(change) {
    if (fault.when === "before") throw new Error("disk full");
    const stored = await store.commit(change);
    if (fault.when === "after") throw new Error("connection lost");
    return stored;
  }
  return { ...store, commit };
}

onEachStore("a failing store", (newStore) => {
  async function start() {
    const fault = {};
    return { fault, ...(await setUp({ store: faulty(newStore(), fault) })) };
  }

  test("lets timers run while a caller retries in a loop", async () => {
    const { fault, result } = await start();
    fault.when = "before";
    setTimeout(() => Object.assign(fault, { when: undefined }));
    let outcome;
    for (let tries = 0; !outcome && tries < 100; tries++) outcome = await result({ tool: "read_file" }).catch(() => {});
    assert.equal(outcome, "done");
  });

  test("runs nothing in any lane, and burns nothing", async () => {
    const { gate, fault, approved, result, ran } = await start();
    const token = await approved(mail);
    fault.when = "before";
    for (const [action, options] of [[mail, { token }], [refund(5)], [{ tool: "read_file" }]]) {
      await assert.rejects(result(action, options), { name: "GateError", code: "store_failed", message: /disk full/ });
    }
    assert.deepEqual(ran, []);
    fault.when = undefined;
    assert.equal(await result(mail, { token }), "done");
    assert.deepEqual(await gate.verifyAudit(), { ok: true, entries: 4 });
  });

  test("leaves an unclear spend unknown, never open", async () => {
    const { fault, approved, run, ran } = await start();
    const token = await approved(mail);
    fault.when = "after";
    await assert.rejects(run(mail, { token }), { code: "store_failed" });
    fault.when = undefined;
    assertHas(await run(mail, { token }), { code: "already_used", outcome: "unknown" });
    assert.deepEqual(ran, []);
  });

  for (const when of ["before", "after"]) {
    test(`records a result once, though its commit failed ${when} it was stored`, async () => {
      const { gate, fault, store, time, audit } = await start();
      const other = await setUp({ store: { ...store }, time });
      for (const action of [refund(5), { tool: "read_file" }]) {
        await gate.run(action, () => (fault.when = when));
        await gate.checkpoint().catch(() => {});
        fault.when = undefined;
        await other.result({ tool: "drop_database" });
      }
      const finished = (await audit()).filter(({ event }) => event === "finished");
      assert.deepEqual(
        finished.map(({ tool }) => tool),
        ["refund", "read_file"],
      );
      assert.deepEqual([await all(gate.unknown()), (await gate.verifyAudit()).ok], [[], true]);
    });
  }

  test("does not hide that an action ran, and records it later", async () => {
    const { gate, fault, approved, run, audit } = await start();
    const token = await approved(mail);
    const outcome = await gate.run(mail, () => (fault.when = "before"), { token });
    assertHas(outcome, { status: "done", value: "before" });
    assert.equal(outcome.unrecorded.code, "store_failed");
    await assert.rejects(audit(), { code: "store_failed" });
    fault.when = undefined;
    assertHas((await audit()).at(-1), { event: "finished", outcome: "done" });
    assertHas(await run(mail, { token }), { code: "already_used", outcome: "done" });
  });
});

onEachStore("close", (newStore) => {
  test("waits for a running action, writes everything, and takes no more calls", async () => {
    const { gate, approved, result, store } = await setUp({ store: newStore() });
    await result({ tool: "read_file" });
    const running = gate.run(mail, () => new Promise((resolve) => setTimeout(resolve, 20)), {
      token: await approved(mail),
    });
    await gate.close();
    assert.equal((await running).status, "done");
    await assert.rejects(result(mail), { code: "closed" });
    const events = (await (await setUp({ store })).audit()).map(({ event }) => event);
    assert.deepEqual(events, ["started", "finished", "requested", "approved", "started", "finished"]);
  });
});

test("a trap runs nothing, and the next call works", async (t) => {
  const instances = [];
  const { Instance } = WebAssembly;
  t.after(() => Object.assign(WebAssembly, { Instance }));
  WebAssembly.Instance = new Proxy(Instance, {
    construct: (target, args) => instances[instances.push(new target(...args)) - 1],
  });
  const wreck = () => new Uint8Array(instances.at(-1).exports.memory.buffer).fill(0xff);

  const mutable = structuredClone(policy);
  const { gate, approved, result, ran, run } = await setUp({ policy: mutable });
  const token = await approved(mail);
  mutable.tools.drop_database = "read";
  wreck();
  await assert.rejects(
    result(mail, { token }),
    (error) => error.code === "core_failed" && error.cause instanceof WebAssembly.RuntimeError,
  );
  assert.deepEqual(ran, []);
  assert.equal(await result({ tool: "drop_database" }), "denied");

  assert.equal((await gate.run(mail, wreck, { token })).status, "done");
  assert.equal((await gate.verifyAudit()).ok, true);
  assertHas(await run(mail, { token }), { code: "already_used", outcome: "done" });
});

test("a gate needs a store, and a durable store needs a strong secret", async () => {
  await assert.rejects(createGate({ policy }), { code: "invalid_option", message: /store is required/ });
  await assert.rejects(createGate({ policy, store: memoryStore(), secrets: [] }), { code: "invalid_option" });
  await assert.rejects(createGate({ policy, store: sqliteStore(newFile()) }), { code: "weak_secret" });
  const strong = "0123456789abcdefghijklmnopqrstuv";
  for (const secret of [
    "",
    strong.slice(1),
    "x".repeat(64),
    new Uint8Array(32),
    [],
    [strong, "short"],
    [strong, undefined],
    7,
    null,
  ]) {
    await assert.rejects(createGate({ policy, store: memoryStore(), secret }), { code: "weak_secret" });
  }
});
