import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "confirmgate";
import fc from "fast-check";
import { SEED } from "../support/needs.mjs";

const link = () => ({ lines: Uint8Array.of(10), seq: 1, head: new Uint8Array(44) });

test("it agrees with a plain map while it packs, grows and prunes, also on keys that begin alike", () => {
  const [store, model, draws] = [
    memoryStore(),
    new Map(),
    fc.sample(fc.nat(), { seed: SEED, numRuns: 80_000, unbiased: true }),
  ];
  const below = (most) => draws.pop() % most;
  const keyOf = (n) => (n % 10 ? `00${Math.imul(n, 0x9e37_79b1) >>> 0}` : `00alike---${n}`).padEnd(32, "k");
  for (let now = 1, prunedAt = 0; now < 20_000; now++) {
    const key = keyOf(now + below(3000));
    const expected = model.get(key)?.keepUntil > prunedAt ? model.get(key) : undefined;
    const [row] = store.load([key], false);
    assert.deepEqual([row?.version, row?.value], [expected?.version, expected?.value], `step ${now}`);
    const value = new Uint8Array(below(500) ? below(40) : 70_000).fill(now);
    const write = { key, version: (row?.version ?? 0) + 1, value, keepUntil: now + 1500, argsUntil: 0 };
    assert.equal(store.commit({ writes: [write], at: now, link }), true);
    model.set(key, write);
    if (below(2000) > 0) continue;
    store.prune(now);
    prunedAt = now;
  }
});
