import { setTimeout as sleep } from "node:timers/promises";
import { GateError } from "../../index.js";
import { PAGE } from "../common.js";
import { type Appended, bufferOf, type Lane, Lanes, surviveErrors } from "../remote.js";
import type { Commit, List, Row, Store } from "../store.js";
import { chains, cutAudit, entries, recent } from "./audit.js";
import { Journal } from "./journal.js";
import { Recovery } from "./recovery.js";
import { type RedisClient, SHARDS, scriptRunner, shardOf } from "./shards.js";

export type { RedisClient };

type StoredRow = [] | [version: number, value: Buffer, args: Buffer, doubted: number, target: Buffer, next: StoredRow];

const BEHIND = -1;

type Refusal = [status: Buffer, epoch: Buffer, spare: Buffer[], rows: StoredRow[], earlier?: number];

const blob = (bytes: Uint8Array | undefined) => bufferOf(bytes) ?? "";
const parseSpare = ([name, head]: Buffer[]): Lane | undefined => name && { name: String(name), head };

function parseRow(stored: StoredRow): Row | undefined {
  if (stored.length === 0) return undefined;
  const [version, value, args, doubted, target] = stored;
  const row = parseRow(stored[5]);
  return {
    version,
    value,
    args: args.length > 0 ? args : undefined,
    doubted: doubted === 1,
    next: row && { key: String(target), row },
  };
}

/** Keeps requests and the audit in Redis or a Redis Cluster, under `prefix`. The client stays yours to connect and close. */
export function redisStore(client: RedisClient, { prefix = "confirmgate" }: { prefix?: string } = {}): Store {
  if (typeof client?.withCommandOptions !== "function")
    throw new GateError(
      "invalid_option",
      "redisStore needs a client or cluster of the redis package, version 5 or later",
    );
  if (!/^[\w.:-]+$/.test(prefix))
    throw new GateError("invalid_option", "prefix must be letters, digits and any of _ . : -");
  surviveErrors(client);
  const run = scriptRunner(client, prefix);
  const lanes = SHARDS.map((shard) => new Lanes(`${shard.toString(16)}-`));
  /** For a commit with no rows, which any shard can take. */
  const ownShard = Math.floor(Math.random() * SHARDS.length);
  const journals = SHARDS.map(
    (shard) =>
      new Journal({
        async survivors(ids) {
          const [count, epoch] = await run<[number, Buffer]>("survivors", shard, [shard, ...ids].map(String));
          recovery.see(shard, epoch);
          return count;
        },
        restore: (id, commit) => append(shard, commit, id),
      }),
  );
  const recovery = new Recovery(client, journals);
  const { epochs } = recovery;

  async function load(keys: string[], withArgs: boolean): Promise<(Row | undefined)[]> {
    const rows = new Map<string, Row | undefined>();
    const loadShard = async (shard: number) => {
      const [own, { wantsSpare }] = [keys.filter((key) => shardOf(key) === shard), lanes[shard] as Lanes];
      const [found, spare, epoch] = await run<[StoredRow[], Buffer[], Buffer]>("load", shard, [
        `${+withArgs}`,
        `${+wantsSpare}`,
        ...own,
      ]);
      recovery.see(shard, epoch);
      if (wantsSpare) lanes[shard]?.offer(parseSpare(spare));
      for (const [index, key] of own.entries()) rows.set(key, parseRow(found[index] ?? []));
    };
    await Promise.all([...new Set(keys.map(shardOf))].map(loadShard));
    return keys.map((key) => rows.get(key));
  }

  async function commit(commit: Commit): Promise<boolean> {
    const key = (commit.writes[0] ?? commit.guess?.rows[0])?.key;
    const shard = key === undefined ? ownShard : shardOf(key);
    const journal = journals[shard] as Journal;
    for (;;) {
      while (journal.isBehind) await journal.check();
      if (recovery.pauseFor(commit)) await sleep(recovery.pauseFor(commit));
      const id = await append(shard, commit, undefined);
      if (id !== BEHIND) return id > 0;
    }
  }

  /** Gives the id of its last entry, 0 after a conflict, or `BEHIND`. `batch`: it puts back lost commits. */
  async function append(shard: number, commit: Commit, batch: number | undefined): Promise<number> {
    const { writes, guess, at, link } = commit;
    const guesses = guess?.rows.map(({ key, version }) => [key, version]) ?? [];
    // Lua would round a time if it were a number.
    const described = writes.map((write) => [
      write.key,
      write.version,
      `${write.keepUntil}`,
      `${write.argsUntil}`,
      write.list ?? "",
      write.target ?? "",
    ]);
    const blobs = [writes.find(({ args }) => args)?.args, ...writes.map(({ value }) => value)].map(blob);
    const journal = journals[shard] as Journal;
    let id = 0;
    await (lanes[shard] as Lanes).append(link, async (place): Promise<Appended> => {
      if (!batch && (journal.isBehind || recovery.pauseFor(commit))) id = BEHIND;
      if (id || epochs.hasOutlived(commit)) return { status: "conflict", spare: undefined };
      const start = [place?.lane.name ?? "", `${at}`, shard, epochs.name(shard), batch ? `${batch}` : false];
      const json = JSON.stringify([...start, guesses, described]);
      const chain = [place?.lane.head, place?.linked.head, place?.linked.lines].map(blob);
      const reply = await run<number | Refusal>("commit", shard, [json, ...chain, ...(place ? blobs : [])]);
      if (typeof reply === "number") {
        if (place) journal.add(reply, commit, place.linked.lines);
        id = reply;
        return { status: "stored" };
      }
      const [status, epoch, spare, rows, earlier = 0] = reply;
      recovery.see(shard, epoch);
      if (rows.length > 0) guess?.correct(rows.map(parseRow));
      id = earlier;
      return { status: String(status) as "conflict" | "moved", spare: parseSpare(spare) };
    });
    return id;
  }

  async function* list(list: List): AsyncIterable<string> {
    const texts = await Promise.all(SHARDS.map((shard) => run<Buffer>("list", shard, [list])));
    const members = [...texts.join(" ").matchAll(/(\w+) (\S+)/g)].map(([, key = "", place]) => ({
      key,
      place: Number(place),
    }));
    for (const { key } of members.sort((a, b) => a.place - b.place)) yield key;
  }

  return {
    remote: true,
    load,
    commit,
    list,
    async *entries() {
      await recovery.checkAll();
      yield* entries(run);
    },
    recent: (search) => recent(run, search),
    chains: () => recovery.checkAll().then(() => chains(run)),
    async prune(now, cut) {
      let more = false;
      // In turn, so that other commands are served in between.
      for (const shard of SHARDS) {
        if ((await run("prune", shard, [`${now}`])) === PAGE) more = true;
        if (cut && (await cutAudit(run, shard, cut))) more = true;
      }
      return more;
    },
    epoch: () => epochs.count,
    time: async () => Number(String(await run("time", 0))),
    close: () => recovery.checkAll(),
  };
}
