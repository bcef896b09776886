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
  "always says that it stored": (store) => ({
    commit: (commit) => [store.commit(commit)].map((result) => (result === "conflict" ? "stored" : result))[0],
  }),
  "checks only the rows that it writes": (store) => ({
    commit: (commit) =>
      store.commit({
        ...commit,
        checks: commit.checks.filter(({ key }) => commit.writes.some((write) => write.key === key)),
      }),
  }),
  "appends to a chain that has moved": (store) => ({
    commit: (commit) =>
      store.commit({ ...commit, audit: commit.audit && { ...commit.audit, after: store.chains()[0]?.head } }),
  }),
  "loses arguments": (store) => ({ load: (keys) => store.load(keys, false) }),
  "lists newest first": (store) => ({
    list: (query) => ({ keys: store.list({ ...query, limit: 100 }).keys.reverse() }),
  }),
  "ignores labels": (store) => ({ list: (query) => store.list({ ...query, labels: [] }) }),
  "prunes early": (store) => ({ prune: (dueBy) => store.prune(dueBy + 1) }),
  "forgets where it was cut": (store) => ({ chains: () => store.chains().map(({ name, head }) => ({ name, head })) }),
})) {
  test(`the suite fails a store that ${fault}`, async () => {
    const spoilt = (store) => always({ ...store, ...spoil(store) });
    await assert.rejects(async () => {
      for (const { run } of storeChecks) await run(spoilt(memoryStore()));
    }, /expected/);
  });
}
