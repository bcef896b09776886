// Three gates on one store, whose calls interleave at random and sometimes fail before or after a commit.
// A model of the state machine then replays the commits, and has to agree with what ran and what was answered.

import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "confirmgate";
import fc from "fast-check";
import { all, asRemote, SECOND, setUp } from "../support/gate.mjs";
import { FULL, SEED } from "../support/needs.mjs";

const [WAIT, LIFETIME, CAP] = [300 * SECOND, 60 * SECOND, 3];
const tools = { pay: "confirm", tip: { lane: "allow", maxPerHour: CAP }, drop: "deny" };
/** The last gate's policy is stricter. */
const policies = [tools, tools, { ...tools, pay: { rules: [{ when: { n: { equals: 1 } }, lane: "deny" }] } }];

const some = (...values) => fc.constantFrom(...values);
const common = { gate: fc.nat(2), pick: fc.nat(3), fault: some(...Array(8).fill(undefined), "before", "after") };
const run = fc.record({
  ...common,
  kind: some("run"),
  tool: some("pay", "pay", "pay", "tip", "tip", "drop", "unlisted"),
  n: fc.nat(4),
  scope: some("a", "a", "b", undefined),
  callId: some("1", "2", undefined),
  mayBeRetry: some(false, true),
  throws: some(false, false, true),
});
/** On a request that exists: decide it, or repeat its call as it was or nearly so. */
const follow = fc.record({
  ...common,
  kind: some("approve", "approve", "approve", "reject", "edit", "repeat", "repeat", "repeat", "repeat"),
  twist: some(undefined, undefined, undefined, undefined, "args", "scope", "no token"),
});
const round = fc.record({
  calls: fc.array(fc.oneof(run, follow, follow), { minLength: 1, maxLength: 6 }),
  pause: some(0, 0, 0, SECOND, 59 * SECOND, 60 * SECOND, 299 * SECOND),
});

/** The states in which each event may happen, and the state that it leads to. */
const MOVES = {
  requested: [[undefined], "pending"],
  approved: [["pending"], "approved"],
  rejected: [["pending"], "rejected"],
  edited: [["pending"], "replaced"],
  expired: [["pending", "approved"], "expired"],
  started: [["approved", undefined], "started"],
  // A result whose commit was unclear is written again.
  finished: [["started", "finished"], "finished"],
};

function replay(entries) {
  const requests = new Map();
  for (const entry of entries.filter(({ event }) => event in MOVES)) {
    const { event, at, lane } = entry;
    const request = requests.get(entry.request) ?? { ...entry };
    const [from, to] = MOVES[event];
    assert.ok(from.includes(request.state), `${event} while ${request.state}`);
    if (event === "started") assert.equal(request.state, lane === "confirm" ? "approved" : undefined);
    if (event === "approved") assert.ok(at < request.at + WAIT, "approved too late");
    if (event === "started" && lane === "confirm") assert.ok(at < request.approvedAt + LIFETIME, "started too late");
    requests.set(entry.request, Object.assign(request, { state: to }, event === "approved" && { approvedAt: at }));
  }
  return requests;
}

async function play(scheduler, isRemote, rounds, seen) {
  const store = isRemote ? asRemote(memoryStore()) : memoryStore();
  const time = { now: 1_800_000_000_000 };
  let isScheduling = true;
  const pause = () => (isScheduling ? scheduler.schedule(Promise.resolve()) : undefined);
  const faults = [[], [], []];
  const flaky = (index) => ({
    ...store,
    load: async (keys, withArgs) => {
      await pause();
      const rows = store.load(keys, withArgs);
      await pause();
      return rows;
    },
    commit: async (commit) => {
      await pause();
      const fault = faults[index].shift();
      if (fault === "before") throw new Error("cut off");
      const stored = store.commit(commit);
      await pause();
      if (fault === "after") throw new Error("cut off");
      return stored;
    },
  });
  const agents = await Promise.all(
    policies.map((tools, index) =>
      setUp({ store: flaky(index), time, policy: { tools, requestSeconds: WAIT / SECOND } }),
    ),
  );
  const [known, effects] = [[], []];

  async function send(index, action, options, throws) {
    let ran;
    const execute = async (args, { idempotencyKey: id, lane }) => {
      ran = { id, lane, args, tool: action.tool, scope: options.scope, gate: index };
      const durable = [...store.entries()].map((line) => JSON.parse(line));
      effects.push({ ...ran, wasRecorded: durable.some((entry) => entry.request === id && entry.event === "started") });
      await pause();
      if (throws) throw new RangeError("the tool failed");
    };
    const outcome = await agents[index].gate
      .run(action, execute, options)
      .catch((error) => ({ code: error.code ?? error.name }));
    assert.equal(
      ran !== undefined,
      outcome.status === "done" || outcome.code === "RangeError",
      "the answer hides what happened",
    );
    if (outcome.request && !known.some(({ id }) => id === outcome.request.id))
      known.push({ ...outcome.request, action, options });
    seen.add(outcome.edited && ran ? "ran an edit" : (outcome.code ?? outcome.status));
    return outcome;
  }

  async function perform({ kind, gate: index, pick, fault, twist, ...call }) {
    if (fault) faults[index].push(fault);
    const { tool, n, scope, callId, mayBeRetry, throws } = call;
    if (kind === "run") return send(index, { tool, args: { n } }, { scope, callId, mayBeRetry }, throws);
    const [{ gate }, request] = [agents[index], known.at(-1 - (pick % known.length))];
    if (!request) return;
    const { id, digest, action, options, token } = request;
    if (kind === "repeat") {
      const given = {
        ...options,
        token: twist === "no token" ? undefined : token,
        ...(twist === "scope" && { scope: "c" }),
      };
      return send(index, twist === "args" ? { ...action, args: { n: 9 } } : action, given);
    }
    try {
      if (kind === "approve") request.token = (await gate.approve(id, { by: "lee", digest })).token;
      else if (kind === "reject") await gate.reject(id, { by: "lee" });
      else
        known.push({
          ...(await gate.edit(id, { by: "lee", digest, args: { n: 20 + known.length } })),
          action,
          options,
        });
    } catch (error) {
      assert.match(error.code, /^(not_pending|expired|store_failed)$/);
    }
  }

  for (const { calls, pause } of rounds) {
    await scheduler.waitFor(Promise.all(calls.map(perform)));
    time.now += pause;
  }
  isScheduling = false;
  for (const list of faults) list.length = 0;
  await scheduler.waitIdle();
  const { gate } = agents[0];

  // What is approved and in time still runs: the gate is not safe by refusing everything.
  for (const [id, { state, approvedAt }] of replay(await all(gate.audit()))) {
    const request = known.find((one) => one.id === id && one.token);
    if (state !== "approved" || !request) continue;
    const outcome = await send(0, request.action, { ...request.options, token: request.token });
    assert.equal(outcome.code ?? outcome.status, time.now < approvedAt + LIFETIME ? "done" : "expired");
  }
  for (const agent of agents) await agent.gate.close();
  const model = replay(await all(gate.audit()));
  assert.equal(new Set(effects.map(({ id }) => id)).size, effects.length, "an approval ran twice");
  for (const { id, lane, args, tool, scope, gate: index, wasRecorded } of effects) {
    assert.ok(wasRecorded, "it ran before its entry was stored");
    assert.deepEqual([model.get(id).state, model.get(id).scope], ["finished", scope]);
    assert.match(agents[index].gate.classify({ tool, args }).lane, /allow|confirm/, "the current policy lost");
    if (lane === "confirm") assert.deepEqual(args, known.find((one) => one.id === id).args, "it is not what was shown");
  }
  const allowed = effects.filter(({ lane }) => lane === "allow").map(({ scope, args }) => `${scope} ${args.n}`);
  assert.equal(new Set(allowed).size, allowed.length, "an allowed action ran twice");
  for (const scope of ["a", "b", "c", "undefined"])
    assert.ok(allowed.filter((one) => one.startsWith(scope)).length <= CAP);
  assert.equal((await gate.verifyAudit()).ok, true);
}

test("the promises hold over random interleavings", async () => {
  const seen = new Set();
  const rounds = fc.array(round, { minLength: 4, maxLength: 12 });
  const property = fc.asyncProperty(fc.scheduler(), fc.boolean(), rounds, (...drawn) => play(...drawn, seen));
  await fc.assert(property, { seed: SEED, numRuns: FULL ? 10_000 : 400 });
  const answers = [
    "done",
    "pending",
    "already_used",
    "action_mismatch",
    "expired",
    "rejected",
    "denied",
    "store_failed",
    "ran an edit",
  ];
  assert.deepEqual(
    answers.filter((answer) => !seen.has(answer)),
    [],
  );
});
