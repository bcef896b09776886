// The contract of `Store`, call by call.

import type { Row, Store } from "../../index.js";
import { all, bytes, type Checks, commit, HOUR, keyOf, NOW, range, same, write } from "./support.js";

const [a, b, c] = [keyOf(1), keyOf(2), keyOf(3)];
const versions = async (store: Store, ...keys: string[]) =>
  (await store.load(keys, false)).map((row) => row?.version ?? 0);
const argsOf = async (store: Store, key: string) => (await store.load([key], true))[0]?.args?.length ?? 0;

async function pruneAll(store: Store, now: number): Promise<void> {
  while (await store.prune(now, undefined));
}

export const rows: Checks = {
  async "a row comes back byte for byte, also to another process"({ store }) {
    const [writer, reader, value] = [await store(), await store(), bytes(70_000)];
    same(await commit(writer, [write(a, 1, { value }), write(`${a}k`, 1)]), true, "a new row is stored");
    const found = await reader.load([b, a, `${a}k`, "not a key\0'"], false);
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
    same([await versions(one, a, b, c), await all(one.list("pending"))], [[0, 1, 0], []], "rows");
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

  async "a commit whose entries cannot be made stores nothing"({ store }) {
    const one = await store();
    const link = () => {
      throw new Error("no entries");
    };
    same(await commit(one, [write(a, 1)], { link }).catch(({ message }) => message), "no entries", "the error");
    same(await commit(one, [write(a, 1)]), true, "the next commit");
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
    }
  },

  async "a row is in the list of its last write, and keeps its place there"({ store }) {
    const one = await store();
    const keys = [c, keyOf(9, "80"), a, b];
    for (const key of keys) await commit(one, [write(key, 1, { list: "pending" })]);
    await commit(one, [write(c, 2, { list: "pending" })]);
    await commit(one, [write(a, 2, { list: "started" })]);
    await commit(one, [write(b, 2)]);
    same([await all(one.list("pending")), await all(one.list("started"))], [keys.slice(0, 2), [a]], "lists");
  },

  async "a target, if it is given, is the latest"({ store }) {
    const one = await store();
    await commit(one, [write(`${a}k`, 1, { target: b }), write(b, 1)]);
    await commit(one, [write(b, 2)]);
    const next = (await one.load([`${a}k`], false))[0]?.next;
    if (next) same([next.key, next.row.version, next.row.value], [b, 2, bytes(300, 2)], "the target");
  },

  async "a remote store checks every guess"({ store }) {
    const one = await store();
    if (!one.remote) return;
    await commit(one, [write(a, 1)]);
    const guess = (version: number, other: number) => ({
      rows: [
        { key: a, version },
        { key: b, version: other },
      ],
      correct: (rows: (Row | undefined)[]) =>
        same(
          rows.map((row) => row?.version ?? 0),
          [1, 0],
          "corrected rows",
        ),
    });
    for (const writes of [[], [write(c, 1)]])
      for (const wrong of [guess(0, 0), guess(2, 0), guess(1, 1)])
        same(await commit(one, writes, { guess: wrong }), false, "a wrong guess");
    same(await commit(one, [write(c, 1)], { guess: guess(1, 0) }), true, "a right guess");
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
    same([await versions(one, a, b), await all(one.list("pending"))], [[0, 2], []], "after one row's time");
    await pruneAll(one, NOW + 3 * HOUR);
    same([await versions(one, b), await commit(one, [write(a, 1)])], [[0], true], "after both");
  },
};
