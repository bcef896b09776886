// Which request answers for a call: after a rejection, a floor, an expiry, a reused id or a suspension.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { all, assertHas, HOUR, mail, onEachStore, SECOND, setUp } from "../support/gate.mjs";
import { corpus, needsCorpora } from "../support/needs.mjs";

const MINUTE = 60 * SECOND;
const scope = "chat";
const as = (callId, more) => ({ scope, callId, ...more });
const floor = { lane: "confirm", reason: "the framework asks" };
const tools = { send_email: "confirm", look: "read", ping: { lane: "allow", repeatable: true } };
const look = { tool: "look", args: { path: "a" } };
const ping = { tool: "ping", args: { n: 1 } };

onEachStore("a rejection", (newStore) => {
  const start = () => setUp({ store: newStore(), policy: { tools } });

  for (const action of [mail, ping, look]) {
    test(`belongs to the action ${action.tool}, whichever request got it`, async () => {
      const { gate, request, result, ran } = await start();
      const first = await request(action, as("c1", { floor }));
      await request(action, as("c2", { floor }));
      await gate.reject(first.id, { by: "lee" });
      for (const callId of ["c3", undefined, "c2", "c2", "c1"])
        assert.equal(await result(action, as(callId)), "rejected");
      assert.deepEqual([ran, await all(gate.pending())], [[], []]);
      assert.notEqual(await result(action, { scope: "another chat" }), "rejected");
    });
  }

  test("overrules an earlier approval of the same action, and gives way to a later one", async () => {
    const { gate, request, approve, result } = await start();
    const [before, rejected, after] = await Promise.all(["1", "2", "3"].map((callId) => request(mail, as(callId))));
    const token = await approve(before);
    await gate.reject(rejected.id, { by: "lee" });
    await approve(after);
    assert.equal(await result(mail, { scope, token }), "rejected");
    assert.equal(await result(mail, as("3")), "done");
    assert.equal(await result(mail, as("4")), "rejected");
  });

  test("of an edit holds for the edit and for what the agent proposed", async () => {
    const { gate, request, result } = await start();
    const { id, digest } = await request(mail, as("c1"));
    await request(mail, as("c2"));
    const edit = await gate.edit(id, { by: "lee", digest, args: { to: "bo" } });
    await gate.reject(edit.id, { by: "lee" });
    for (const args of [mail.args, edit.args]) assert.equal(await result({ ...mail, args }, as("c3")), "rejected");
  });

  test("at minute 59 stands for a whole hour, and for its own call for a day", async () => {
    const { gate, request, result, time } = await start();
    const { id } = await request(mail, as("c1"));
    time.now += 59 * MINUTE;
    await gate.reject(id, { by: "lee" });
    time.now += HOUR - 1;
    assert.equal(await result(mail, as("c2")), "rejected");
    time.now += 1;
    assert.deepEqual([await result(mail, as("c1")), await result(mail, as("c3"))], ["rejected", "pending"]);
  });
});

onEachStore("a call that was held by a floor and comes back without it", (newStore) => {
  const FATES = {
    pending: () => {},
    rejected: ({ gate }, { id }) => gate.reject(id, { by: "lee" }),
    expired: ({ time }) => (time.now += HOUR),
    "expired, being withdrawn": ({ gate }, { id }) => gate.withdraw(id, "the user left"),
    done: ({ approve }, request) => approve(request),
  };
  for (const [fate, decide] of Object.entries(FATES)) {
    test(`is ${fate}`, async () => {
      for (const action of [look, ping]) {
        for (const callId of ["c1", undefined]) {
          const agent = await setUp({ store: newStore(), policy: { tools } });
          await decide(agent, await agent.request(action, as(callId, { floor })));
          assert.equal(await agent.result(action, as(callId)), fate.split(",")[0], `${action.tool}, ${callId}`);
          assert.equal(agent.ran.length, fate === "done" ? 1 : 0);
        }
      }
    });
  }

  test("is asked about again if it comes back after hearing of its expiry", async () => {
    const { request, result, time } = await setUp({ store: newStore(), policy: { tools } });
    await request(look, as("c1", { floor }));
    time.now += HOUR;
    assert.deepEqual([await result(look, as("c1")), await result(look, as("c1"))], ["expired", "pending"]);
  });
});

onEachStore("a framework's call that is resumed too late", (newStore) => {
  for (const how of ["expiry", "withdrawal"]) {
    test(`opens nothing and notifies nobody after its ${how}`, async () => {
      const told = [];
      const { gate, result, time } = await setUp({ store: newStore(), notify: ({ id }) => told.push(id) });
      const options = as("c1", { mayBeRetry: true });
      const { request } = await gate.hold(mail, options);
      while (told.length === 0) await new Promise(setImmediate);
      if (how === "expiry") time.now += HOUR;
      else await gate.withdraw(request.id, "the user left");
      for (let resumed = 0; resumed < 3; resumed++) {
        assert.equal(await gate.hold(mail, options), undefined);
        assert.equal(await result(mail, options), "expired");
      }
      await gate.close();
      assert.deepEqual(told, [request.id]);
    });
  }
});

test("gates that differ only in a familiar host share a request without reopening it", async () => {
  const policyWith = (hosts) => ({ tools: { http: { inspect: "http", hosts } } });
  const one = await setUp({ policy: policyWith(["a.example.test"]) });
  const other = await setUp({ store: one.store, policy: policyWith(["a.example.test", "b.example.test"]) });
  const post = { tool: "http", args: { method: "POST", url: "https://a.example.test/pay" } };
  for (const agent of [one, other, one, other]) await agent.request(post, { scope });
  assert.deepEqual(
    (await one.audit()).map(({ event }) => event),
    ["requested", "held", "held", "held"],
  );
});

onEachStore("a call id that a provider reuses", (newStore) => {
  const start = () => setUp({ store: newStore(), policy: { tools } });
  const other = { ...mail, args: { to: "bo" } };

  test("is a new call once the first has ended, and a mismatch until then", async () => {
    const { request, approve, result, time } = await start();
    const first = await request(mail, as("0"));
    assert.equal(await result(other, as("0")), "action_mismatch");
    assert.equal(await result(look, as("0")), "done");
    await approve(first);
    assert.equal(await result(other, as("0")), "action_mismatch");
    assert.equal(await result(mail, as("0")), "done");
    await approve(await request(other, as("0")));
    time.now += MINUTE;
    assert.equal(await result(ping, as("0")), "done");
  });

  test("still knows each action that it has had", async () => {
    const { result, ran } = await start();
    const pings = [1, 2, 3].map((n) => ({ tool: "ping", args: { n } }));
    for (const expected of ["done", "already_used"])
      for (const action of pings) assert.equal(await result(action, as("0")), expected);
    assert.equal(ran.length, 3);
  });
});

test("every call of the tau-bench conversations is asked about and runs", needsCorpora, async () => {
  const conversations = readFileSync(corpus("tau-bench", "airline-calls.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse);
  const { run, approve } = await setUp({ policy: { unknown: "confirm" } });
  let reused = 0;
  for (const [index, { calls }] of conversations.entries()) {
    const seen = new Map();
    for (const { id: callId, tool, argsJson } of calls) {
      const action = `${tool} ${JSON.stringify(JSON.parse(argsJson))}`;
      if (seen.get(callId)?.includes(action)) continue;
      if (seen.has(callId)) reused++;
      seen.set(callId, [...(seen.get(callId) ?? []), action]);
      const options = { scope: `${index}`, callId };
      const held = await run({ tool, argsJson }, options);
      assert.equal(held.status, "pending", held.reason);
      await approve(held.request);
      assert.equal((await run({ tool, argsJson }, options)).status, "done");
    }
  }
  assert.ok(reused >= 5);
});

onEachStore("a suspended execution", (newStore) => {
  const pause = new Error("paused");
  const suspend = (gate, action, options) =>
    assert.rejects(
      gate.run(action, (_) => Promise.reject(pause), { ...options, ifThrown: () => "suspended" }),
      pause,
    );
  const goOn = (gate, action, options) =>
    gate.run(action, (args, { idempotencyKey }) => [args, idempotencyKey], options);

  test("goes on once for each suspension, under its first approval and key", async () => {
    const { gate, request, approve, time, audit } = await setUp({ store: newStore() });
    const held = await request(mail, as("c1"));
    await approve(held);
    for (const _ of [1, 2]) {
      await suspend(gate, mail, as("c1"));
      time.now += HOUR - 1;
    }
    assert.deepEqual(await all(gate.unknown()), []);
    const outcomes = await Promise.all([1, 2].map(() => goOn(gate, mail, as("c1"))));
    assert.deepEqual(
      outcomes.map(({ value, code }) => value ?? code),
      [[mail.args, held.id], "already_used"],
    );
    const events = (await audit()).map(({ event }) => event).slice(2, 7);
    assert.deepEqual(events, ["started", "suspended", "started", "suspended", "started"]);
  });

  test("keeps an approver's edit", async () => {
    const { gate, request, approve } = await setUp({ store: newStore() });
    const { id, digest } = await request(mail, as("c1"));
    await approve(await gate.edit(id, { by: "lee", digest, args: { to: "bo" } }));
    await suspend(gate, mail, as("c1"));
    const { value, edited } = await goOn(gate, mail, as("c1"));
    assert.deepEqual([value[0], edited.by], [{ to: "bo" }, "lee"]);
  });

  test("ends with its time, a withdrawal or a stricter policy", async () => {
    const { gate, store, time } = await setUp({ store: newStore(), policy: { tools } });
    const stricter = await setUp({ store, time, policy: { tools: { ping: "confirm" } } });
    for (const callId of ["1", "2", "3"]) await suspend(gate, ping, as(callId));
    await gate.withdraw(await gate.find(as("1")), "the user left");
    assertHas(await goOn(gate, ping, as("1")), { code: "expired" });
    assertHas(await goOn(stricter.gate, ping, as("2")), { code: "expired" });
    time.now += HOUR;
    assertHas(await goOn(gate, ping, as("3")), { code: "expired" });
  });
});
