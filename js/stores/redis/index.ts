import { GateError } from "../../index.js";
import { PAGE } from "../common.js";
import { bufferOf, offerChain, surviveErrors } from "../remote.js";
import type { Commit, Committed, ListPage, ListQuery, Row, Store } from "../store.js";
import { chains, cut, entries, oldest, recent } from "./audit.js";
import { Durability } from "./durability.js";
import { type RedisClient, SHARDS, Shards, shardOf } from "./shards.js";

export type { RedisClient };

export interface RedisOptions {
  /** What every key begins with. Default: `confirmgate`. */
  prefix?: string | undefined;
  /** Your word that a service which hides its settings keeps every write that it has acknowledged. */
  durable?: boolean | undefined;
}

type StoredRow = [] | [version: number, value: Buffer, args: Buffer, doubted: number, target: Buffer, next: StoredRow];

const blob = (bytes: Uint8Array | undefined) => bufferOf(bytes) ?? "";

function parseRow(stored: StoredRow, epoch: string): Row | undefined {
  if (stored.length === 0) return undefined;
  const [version, value, args, doubted, target, next] = stored;
  const row = parseRow(next, epoch);
  return {
    version,
    value,
    args: args.length > 0 ? args : undefined,
    epoch,
    doubted: doubted === 1,
    next: row && { key: String(target), row },
  };
}

async function load(shards: Shards, keys: string[], withArgs: boolean): Promise<(Row | undefined)[]> {
  const rows = new Map<string, Row | undefined>();
  const loadShard = async (shard: number) => {
    const own = keys.filter((key) => shardOf(key) === shard);
    const [found, epoch] = await shards.run<[StoredRow[], Buffer]>("load", shard, [withArgs ? "1" : "0", ...own]);
    for (const [index, key] of own.entries()) rows.set(key, parseRow(found[index] ?? [], String(epoch)));
  };
  await Promise.all([...new Set(keys.map(shardOf))].map(loadShard));
  return keys.map((key) => rows.get(key));
}

async function commit(shards: Shards, durability: Durability, change: Commit): Promise<Committed> {
  const { shard, checks, writes, audit } = change;
  // Lua would round a time if it were a number.
  const described = writes.map(
    ({ key, version, keepUntil, argsUntil, open = false, list = "", labels = [], target = "" }) => [
      key,
      version,
      `${keepUntil}`,
      `${argsUntil}`,
      open,
      list,
      labels.join(" "),
      target,
    ],
  );
  const [status, detail, head] = await shards.run<Buffer[]>("commit", shard, [
    JSON.stringify([durability.epochs, shard, audit?.chain ?? "", `${audit?.at}`, checks, described]),
    blob(audit?.after),
    blob(audit?.head),
    audit?.entries.join("\n") ?? "",
    ...writes.flatMap(({ value, args }) => [blob(value), blob(args)]),
  ]);
  switch (String(status)) {
    case "stored":
      await durability.replicate(shard, Number(String(detail)));
      return "stored";
    case "moved":
      return offerChain(head && { chain: String(detail), head }, `${shard.toString(16)}-`);
    case "unchecked":
      await durability.check(shard, String(detail));
      return commit(shards, durability, change);
    default:
      return "conflict";
  }
}

/** A place is a time in microseconds, so the shards' lists merge by it. */
async function list(shards: Shards, { list, labels, cursor = "0", limit }: ListQuery): Promise<ListPage> {
  const texts = await Promise.all(
    SHARDS.map((shard) => shards.run<Buffer>("list", shard, [list, cursor, `${limit}`, ...labels])),
  );
  const members = [...texts.join(" ").matchAll(/(\w+) (\S+)/g)].map(([, key = "", place]) => ({
    key,
    place: Number(place),
  }));
  members.sort((a, b) => a.place - b.place);
  const last = members[limit - 1]?.place;
  const page = members.filter(({ place }) => last === undefined || place <= last);
  return { keys: page.map(({ key }) => key), cursor: last?.toString() };
}

/**
 * Keeps requests and the audit in Redis or a Redis Cluster. The client stays yours to connect and close.
 * @example
 * const gate = await createGate({ policy, store: redisStore(await createClient({ url }).connect()), secret });
 */
export function redisStore(client: RedisClient, options: RedisOptions = {}): Store {
  const { prefix = "confirmgate", durable = false, ...unknown } = options;
  const misuse = (message: string) => new GateError("invalid_option", message);
  if (typeof client?.sendCommand !== "function" || !("withCommandOptions" in client))
    throw misuse("redisStore needs a client, cluster or sentinel of the redis package, version 5 or later");
  for (const name in unknown) throw misuse(`${JSON.stringify(name)} is not an option; the options are prefix, durable`);
  if (typeof prefix !== "string" || !/^[\w.:-]+$/.test(prefix))
    throw misuse("prefix must be letters, digits and any of _ . : -");
  if (typeof durable !== "boolean") throw misuse("durable must be true or false");
  surviveErrors(client);
  const shards = new Shards(client, prefix);
  const durability = new Durability(shards, durable);
  return {
    sharded: true,
    load: (keys, withArgs) => load(shards, keys, withArgs),
    commit: (change) => commit(shards, durability, change),
    list: (query) => list(shards, query),
    async prune(dueBy) {
      return (await Promise.all(SHARDS.map((shard) => shards.run("prune", shard, [`${dueBy}`])))).includes(PAGE);
    },
    entries: () => entries(shards),
    recent: (search) => recent(shards, search),
    oldest: (page) => oldest(shards, page),
    cut: (shard, cuts) => cut(shards, shard, cuts),
    chains: () => chains(shards),
    time: async () => Number(String(await shards.run("time", 0))),
    close() {},
  };
}
