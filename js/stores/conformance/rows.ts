// The contract of `Store`, call by call.

import type { Store } from "../../index.js";
import { all, bytes, type Checks, changeOf, commit, HOUR, keyOf, listed, NOW, range, same, write } from "./support.js";

const a = keyOf(1);
const b = keyOf(2);
const c = keyOf(3);
const versions = async (store: Store, ...keys: string[]) =>
  (await store.load(keys, false)).map((row) => row?.version ?? 0);
const argsOf = async (store: Store, key: string) => (await store.load([key], true))[0]?.args?.length ?? 0;

async function pruneAll(store: Store, now: number): Promise<void> {
  while (await store.prune(now));
}

export const rows: Checks = {
  async "a row comes back byte for byte, also to another process"({ store }) {
    const [writer, reader, value] = [await store(), await store(), bytes(70_000)];
    same(await commit(writer, [write(a, 1, { value }), write(`${a}k`, 1)]), true, "a new row is stored");
    const found = await reader.load([b, a, `${a}k`, keyOf(4)], false);
    same(
      found.map((row) => row && [row.version, row.value]),
      [undefined, [1, value], [1, bytes(300, 1)], undefined],
      "rows",
    );
  },

  async "rows of several shards are loaded together"({ store }) {
    const one = await store();
    const keys = ["00", "7f", "ff"].map((shard) => keyOf(1, shard));
    for (const key of keys) await commit(one, [write(key, 1)]);
    same(await versions(one, ...keys, b), [1, 1, 1, 0], "versions");
  },

  async "a commit with one wrong version stores nothing"({ store }) {
    const one = await store();
    await commit(one, [write(b, 1)]);
    for (const wrong of [write(b, 1), write(b, 3), write(c, 2)])
      same(await commit(one, [write(a, 1, { list: "pending" }), wrong]), false, `version ${wrong.version}`);
    same([await versions(one, a, b, c), await listed(one, "pending")], [[0, 1, 0], []], "rows");
    same((await all(one.entries())).length, 1, "entries");
  },

  async "of commits that race, exactly one wins"({ store }) {
    const stores = [await store(), await store(), await store()];
    for (const version of [1, 2, 3]) {
      const racing = range(12).map((n) =>
        commit(stores[n % 3] as Store, [write(n % 2 ? a : b, version), write(n % 2 ? b : a, version)]),
      );
      same((await Promise.all(racing)).filter(Boolean).length, 1, `winners at version ${version}`);
    }
    same((await all((stores[0] as Store).entries())).length, 3, "entries");
  },

  async "a commit may have no entry, and may skip versions"({ store }) {
    const one = await store();
    const change = { shard: 0, checks: [{ key: a, version: 0 }], writes: [write(a, 3)] };
    same([await one.commit(change), await one.commit(change)], ["stored", "conflict"], "commits");
    same([await versions(one, a), await all(one.entries()), await one.chains()], [[3], [], []], "what is stored");
  },

  async "a commit whose chain has moved stores nothing"({ store }) {
    const one = await store();
    await commit(one, []);
    const [{ name: chain, head } = { name: "", head: bytes(0) }] = await one.chains();
    const audit = { chain, head: bytes(44, 1), entries: ["{}", "[]"], seq: 3, at: NOW };
    for (const wrong of [audit, { ...audit, after: bytes(44, 2) }])
      same(typeof (await one.commit({ ...changeOf([write(a, 1)]), audit: wrong })), "object", "the answer");
    same(await one.commit({ ...changeOf([write(a, 1)]), audit: { ...audit, after: head } }), "stored", "with its head");
    same((await all(one.entries())).slice(1), audit.entries, "entries");
  },

  async "arguments stay until a write drops them"({ store }) {
    const one = await store();
    for (const [key, length] of [
      [a, 10],
      [b, 1_000_000],
    ] as const) {
      const [args, argsUntil] = [bytes(length), NOW + 1];
      await commit(one, [write(key, 1, { args, argsUntil })]);
      await commit(one, [write(key, 2, { argsUntil })]);
      same((await one.load([key], true))[0]?.args, args, "arguments");
      await commit(one, [write(key, 3)]);
      same(await argsOf(one, key), 0, "dropped arguments");
      await commit(one, [write(key, 4, { args, argsUntil })]);
      same((await one.load([key], true))[0]?.args, args, "arguments of a later version");
    }
  },

  async "a row is in the list of its last write, and keeps its place there"({ store }) {
    const one = await store();
    const keys = [c, keyOf(9, "80"), a, b];
    for (const key of keys) await commit(one, [write(key, 1, { list: "pending" })]);
    await commit(one, [write(c, 2, { list: "pending" })]);
    await commit(one, [write(a, 2, { list: "started" })]);
    await commit(one, [write(b, 2)]);
    same([await listed(one, "pending"), await listed(one, "started")], [keys.slice(0, 2), [a]], "lists");
  },

  async "a target, if it is given, is the latest"({ store }) {
    const one = await store();
    await commit(one, [write(`${a}k`, 1, { target: b }), write(b, 1)]);
    await commit(one, [write(b, 2)]);
    const next = (await one.load([`${a}k`], false))[0]?.next;
    if (next) same([next.key, next.row.version, next.row.value], [b, 2, bytes(300, 2)], "the target");
  },

  async "a commit checks the rows that it only read"({ store }) {
    const one = await store();
    await commit(one, [write(a, 1)]);
    const read = (version: number, other: number) => [
      { key: a, version },
      { key: b, version: other },
    ];
    for (const writes of [[], [write(c, 1)]])
      for (const wrong of [read(0, 0), read(2, 0), read(1, 1)])
        same(await commit(one, writes, wrong), false, "a stale read");
    same(await commit(one, [write(c, 1)], read(1, 0)), true, "a fresh read");
  },

  async "a row of another epoch fails its check"({ store }) {
    const one = await store();
    await commit(one, [write(a, 1)]);
    const epoch = (await one.load([a], false))[0]?.epoch;
    if (epoch === undefined) return;
    const within = (epoch: string) => commit(one, [], [{ key: a, version: 1, epoch }]);
    same([await within("another"), await within(epoch)], [false, true], "commits");
  },

  async "a list is filtered by labels, and gives a row that has none for any filter"({ store }) {
    const one = await store();
    const [red, green, blue] = ["0a", "0b", "0c"].map((label) => label.repeat(8)) as [string, string, string];
    const keys = range(7).map((n) => keyOf(7 - n));
    const labels = [[red], [green], [green], [blue, red], undefined, [green], [blue]];
    await commit(
      one,
      keys.map((key, n) => write(key, 1, { list: "pending", ...(labels[n] && { labels: labels[n] }) })),
    );
    same(await listed(one, "pending"), keys, "the whole list");
    same(await listed(one, "pending", [red]), [keys[0], keys[3], keys[4]], "one label");
    same(await listed(one, "pending", [red, blue]), [keys[0], keys[3], keys[4], keys[6]], "either of two");
  },

  async "a cut removes a chain's start, and is never moved back"({ store }) {
    const one = await store();
    await commit(one, []);
    for (const seq of [2, 3]) {
      const [{ name: chain, head: after } = { name: "", head: bytes(0) }] = await one.chains();
      await one.commit({
        ...changeOf([]),
        audit: { chain, after, head: bytes(44, seq), entries: [`${seq}`], seq, at: NOW },
      });
    }
    const [first] = await one.oldest({ shard: 0, limit: 1 });
    const [second, third] = await one.oldest({ shard: 0, after: first?.id ?? "", limit: 5 });
    same([second?.entry, third?.entry], ["2", "3"], "the next entries");
    const chain = (await one.chains())[0]?.name ?? "";
    await one.cut(0, [{ chain, through: second?.id ?? "", mark: bytes(44, 20) }]);
    await one.cut(0, [{ chain, through: first?.id ?? "", mark: bytes(44, 10) }]);
    same([await all(one.entries()), (await one.chains())[0]?.cut], [["3"], bytes(44, 20)], "what is left");
  },

  async "pruning drops what is due, and nothing sooner"({ store }) {
    const one = await store();
    await commit(one, [write(a, 1, { list: "pending", args: bytes(900), argsUntil: NOW + 1 })]);
    await commit(one, [write(b, 1)]);
    await commit(one, [write(b, 2, { keepUntil: NOW + 3 * HOUR })]);
    await pruneAll(one, NOW);
    same(await argsOf(one, a), 900, "arguments before their time");
    await pruneAll(one, NOW + HOUR - 1);
    same([await argsOf(one, a), await versions(one, a, b)], [0, [1, 2]], "after the arguments' time");
    await pruneAll(one, NOW + 2 * HOUR);
    same([await versions(one, a, b), await listed(one, "pending")], [[0, 2], []], "after one row's time");
    await pruneAll(one, NOW + 3 * HOUR);
    same([await versions(one, b), await commit(one, [write(a, 1)])], [[0], true], "after both");
  },
};
