import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { memoryStore } from "confirmgate";
import { storeChecks } from "confirmgate/conformance";
import { DURABLE_STORES, onServers, openStore } from "../support/stores.mjs";

const always = (store) => () => store;

describe("in memory", () => {
  for (const { name, run } of storeChecks) test(name, () => run(always(memoryStore())));
});

onServers(DURABLE_STORES, (server) => {
  for (const { name, run } of storeChecks) {
    test(name, async () => {
      const url = await server.newUrl();
      await run(() => openStore(url));
    });
  }
});

for (const [fault, spoil] of Object.entries({
  "always says that it stored": (store) => ({ commit: (commit) => store.commit(commit) || true }),
  "stores half of a commit": (store) => ({
    commit: (commit) => commit.writes.every((write) => store.commit({ ...commit, writes: [write] })),
  }),
  "ignores guesses": () => ({ remote: true }),
  "loses arguments": (store) => ({ load: (keys) => store.load(keys).map((row) => row && { ...row, args: undefined }) }),
  "lists newest first": (store) => ({ list: (list) => store.list(list).reverse() }),
  "prunes early": (store) => ({ prune: (now, cut) => store.prune(now + 1, cut) }),
  "forgets its checkpoint": (store) => ({ chains: () => store.chains().map(({ name, head }) => ({ name, head })) }),
})) {
  test(`the suite fails a store that ${fault}`, async () => {
    const spoilt = (store) => always({ ...store, ...spoil(store) });
    await assert.rejects(async () => {
      for (const { run } of storeChecks) await run(spoilt(memoryStore()));
    }, /expected/);
  });
}
