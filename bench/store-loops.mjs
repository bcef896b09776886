// What is timed on each store, in Node and in a browser.

import { email } from "./inputs.mjs";
import { race } from "./race.mjs";

const DAY = 86_400_000;

/** Counted across measurements, since a call id works once. */
let calls = 0;

export const policy = { tools: { act: "confirm", look: "read" } };

const inTurn = (call) => () => async (inputs) => {
  for (const input of inputs) await call(input);
};

export async function cycle(gate, args, options) {
  const action = { tool: "act", args };
  const { id, digest } = (await gate.run(action, () => {}, options)).request;
  const { token } = await gate.approve(id, { by: "lee", digest });
  const { status } = await gate.run(action, () => {}, options ?? { token });
  if (status !== "done") throw new Error(`the cycle ended as ${status}`);
}

const random = (length) => crypto.getRandomValues(new Uint8Array(length));
const hex = (length) => Array.from(random(length), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** Commits noise of the right size, which no gate will read. */
function committer(store, entries) {
  const lines = Array.from({ length: entries }, () => `{"filler":"${"x".repeat(320)}"}`);
  const ends = new Map();
  return async (writes) => {
    const shard = store.sharded ? Number.parseInt(writes[0]?.key[0] ?? "0", 16) : 0;
    const checks = writes.map(({ key, version }) => ({ key, version: version - 1 }));
    for (;;) {
      const { chain, head: after } = ends.get(shard) ?? { chain: "main" };
      const seq = (after ? new DataView(after.buffer, after.byteOffset).getUint32(0, true) : 0) + entries;
      const head = new Uint8Array(44);
      new DataView(head.buffer).setUint32(0, seq, true);
      const audit = { chain, after, head, entries: lines, seq, at: Date.now() };
      const committed = await store.commit({ shard, checks, writes, audit });
      if (committed === "conflict") throw new Error("a commit failed");
      ends.set(shard, committed.moved ?? { chain, head });
      if (committed === "stored") return;
    }
  };
}

/** What a read and a cycle ask of the store, with no gate to decide, sign or encrypt. */
function commitsAlone(store) {
  const [twoEntries, oneEntry, value] = [committer(store, 2), committer(store, 1), random(260)];
  async function cycle() {
    const [key, now] = [`00${hex(15)}`, Date.now()];
    const row = { key, value, keepUntil: now + DAY };
    await oneEntry([{ ...row, version: 1, list: "pending", open: true, args: value, argsUntil: now + DAY }]);
    await oneEntry([{ ...row, version: 2, open: true, argsUntil: now + DAY }]);
    await oneEntry([{ ...row, version: 3, list: "started", argsUntil: 0 }]);
    await oneEntry([{ ...row, version: 4, argsUntil: 0 }]);
  }
  return { read: inTurn(() => twoEntries([])), cycle: inTurn(cycle) };
}

/** For each call: its time, that of the bare writes, and that of its commits alone. */
export async function timeStore(gate, store, write, rounds = 15) {
  const writes = (count) =>
    inTurn(async (args) => {
      for (let n = 0; n < count; n++) await write(JSON.stringify(args));
    });
  const [read, alone] = [inTurn((args) => gate.run({ tool: "look", args }, () => {})), commitsAlone(store)];
  const scoped = (args) => cycle(gate, args, { scope: `chat ${calls >> 3}`, callId: `${calls++}` });
  return {
    "a read": await race([read, writes(1), alone.read], email, 400, rounds),
    "a cycle": await race([inTurn((args) => cycle(gate, args)), writes(4), alone.cycle], email, 100, rounds),
    "a cycle in a scope": await race([inTurn(scoped), writes(4)], email, 100, rounds),
  };
}

const BATCH = 50;

/** Adds finished requests, each with an audit entry. */
export async function fill(store, count) {
  const commit = committer(store, BATCH);
  for (let added = 0; added < count; added += BATCH) {
    const [shard, keepUntil] = [hex(1), Date.now() + DAY];
    const row = () => ({ key: shard + hex(15), version: 1, value: random(260), keepUntil, argsUntil: 0 });
    await commit(Array.from({ length: BATCH }, row));
  }
}

/** The same figures with 1,000 requests in the store, and then with a million. */
export async function timeGrowth(gate, store, write) {
  await fill(store, 1000);
  const small = await timeStore(gate, store, write, 5);
  await fill(store, 999_000);
  return [small, await timeStore(gate, store, write, 5)];
}
