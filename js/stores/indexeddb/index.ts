import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { isWanted, movedFrom, ONLY_CHAIN, PAGE, unknownFormat } from "../common.js";
import type { Commit, Committed, Cut, Found, ListPage, ListQuery, Row, Search, Store } from "../store.js";

/** Format 1 differs only in what its rows may hold, so it needs no upgrade. */
const FORMAT = 2;
/** It is kept among the entries, after any of them, so that a read's commit touches one store. */
const CHAIN_KEY = "chain";

interface StoredRow {
  version: number;
  value: Uint8Array;
  keepUntil: number;
  /** The list's name, and the row's place in it. */
  listed?: [string, number] | undefined;
  labels?: string[] | undefined;
}

interface StoredChain {
  head: Uint8Array;
  /** The mark of the last entry that was cut. */
  checkpoint: Uint8Array | undefined;
}

interface Entry {
  seq: number;
  at: number;
  entry: string;
}

interface Schema extends DBSchema {
  rows: { key: string; value: StoredRow; indexes: { keepUntil: number; listed: [string, number] } };
  args: { key: string; value: { value: Uint8Array; keepUntil: number }; indexes: { keepUntil: number } };
  audit: { key: number | typeof CHAIN_KEY; value: Entry | StoredChain };
}

type Database = IDBPDatabase<Schema>;

/** Numbers sort before strings, so this leaves out the chain. */
const seqs = (from: number, to = Number.POSITIVE_INFINITY) => IDBKeyRange.bound(from, Math.max(from, to));
const placesAfter = (list: string, place: number) =>
  IDBKeyRange.bound([list, place], [list, Number.POSITIVE_INFINITY], true);

async function connect(name: string, onLoss: () => void): Promise<Database> {
  // A browser that is short of space may otherwise evict the audit. Only a page can ask, and need not wait for the answer.
  globalThis.navigator?.storage?.persist?.().catch(() => {});
  try {
    return await openDB<Schema>(name, FORMAT, {
      upgrade(db, storedFormat) {
        if (storedFormat > 0) return;
        const rows = db.createObjectStore("rows");
        rows.createIndex("keepUntil", "keepUntil");
        rows.createIndex("listed", "listed");
        db.createObjectStore("args").createIndex("keepUntil", "keepUntil");
        db.createObjectStore("audit");
      },
      blocking: onLoss,
      terminated: onLoss,
    });
  } catch (error) {
    if ((error as Error).name !== "VersionError") throw error;
    throw unknownFormat((await indexedDB.databases()).find((db) => db.name === name)?.version, FORMAT);
  }
}

async function load(db: Database, keys: string[], withArgs: boolean): Promise<(Row | undefined)[]> {
  const transaction = db.transaction(["rows", "args"]);
  const one = async (key: string) => {
    const [row, args] = await Promise.all([
      transaction.objectStore("rows").get(key),
      withArgs ? transaction.objectStore("args").get(key) : undefined,
    ]);
    return row && { version: row.version, value: row.value, args: args?.value };
  };
  return (await Promise.all([Promise.all(keys.map(one)), transaction.done]))[0];
}

async function commit(db: Database, { checks, writes, audit }: Commit): Promise<Committed> {
  const transaction = db.transaction(checks.length > 0 ? ["audit", "rows", "args"] : ["audit"], "readwrite", {
    durability: "strict",
  });
  const entries = transaction.objectStore("audit");
  const rows = () => transaction.objectStore("rows");
  const lastPlace = async (list: string) =>
    (await rows().index("listed").openKeyCursor(placesAfter(list, -1), "prev"))?.key[1] ?? 0;

  const work = async (): Promise<Committed> => {
    const [chain, found, lastPlaces] = await Promise.all([
      entries.get(CHAIN_KEY) as Promise<StoredChain | undefined>,
      Promise.all(checks.map(({ key }) => rows().get(key))),
      Promise.all([...new Set(writes.flatMap(({ list }) => list ?? []))].map(lastPlace)),
    ]);
    if (checks.some(({ version }, index) => (found[index]?.version ?? 0) !== version)) return "conflict";
    const moved = audit && movedFrom(audit, chain?.head);
    if (moved) return moved;
    const requests: Promise<unknown>[] = [];
    if (audit) {
      let seq = audit.seq - audit.entries.length;
      for (const entry of audit.entries) requests.push(entries.add({ seq: ++seq, at: audit.at, entry }, seq));
      requests.push(entries.put({ head: audit.head, checkpoint: chain?.checkpoint }, CHAIN_KEY));
    }
    const stored = new Map(checks.map(({ key }, index) => [key, found[index]]));
    let place = Math.max(0, ...lastPlaces);
    for (const { key, version, value, keepUntil, list, labels, args, argsUntil } of writes) {
      const before = stored.get(key);
      const listed: StoredRow["listed"] = list && (before?.listed?.[0] === list ? before.listed : [list, ++place]);
      requests.push(rows().put({ version, value, keepUntil, listed, labels }, key));
      if (args) requests.push(transaction.objectStore("args").put({ value: args, keepUntil: argsUntil }, key));
      else if (argsUntil === 0 && before) requests.push(transaction.objectStore("args").delete(key));
    }
    // The transaction reports whichever of them fails.
    Promise.allSettled(requests);
    transaction.commit();
    return "stored";
  };
  const aborted = (error: unknown) => {
    transaction.abort();
    throw error;
  };
  return (await Promise.all([work().catch(aborted), transaction.done]))[0];
}

async function list(db: Database, query: ListQuery): Promise<ListPage> {
  const index = db.transaction("rows").store.index("listed");
  const range = placesAfter(query.list, Number(query.cursor ?? -1));
  const [keys, rows] = await Promise.all([index.getAllKeys(range, query.limit), index.getAll(range, query.limit)]);
  const cursor = rows.length === query.limit ? String(rows.at(-1)?.listed?.[1]) : undefined;
  return { keys: keys.filter((_, at) => isWanted(rows[at]?.labels, query)), cursor };
}

async function lastSeq(db: Database): Promise<number> {
  return ((await db.transaction("audit").store.openKeyCursor(seqs(0), "prev"))?.key as number | undefined) ?? 0;
}

async function recent(db: Database, { contains, limit, scan, cursor }: Search): Promise<Found> {
  const entries: string[] = [];
  const start = cursor === undefined ? await lastSeq(db) : Number(cursor) || 0;
  for (let to = start; to > 0; to -= PAGE) {
    const page = (await db.getAll("audit", seqs(to - PAGE + 1, to))) as Entry[];
    if (page.length === 0) break;
    for (const { seq, entry } of page.reverse()) {
      if (entries.length === limit || start - seq >= scan) return { entries, cursor: String(seq) };
      if (entry.toLowerCase().includes(contains)) entries.push(entry);
    }
  }
  return { entries, cursor: undefined };
}

async function prune(db: Database, dueBy: number): Promise<boolean> {
  const transaction = db.transaction(["rows", "args"], "readwrite");
  const drop = async (name: "rows" | "args") => {
    const store = transaction.objectStore(name);
    const due = await store.index("keepUntil").getAllKeys(IDBKeyRange.upperBound(dueBy), PAGE);
    return (await Promise.all(due.map((key) => store.delete(key)))).length;
  };
  return (await Promise.all([drop("rows"), drop("args"), transaction.done])).includes(PAGE);
}

async function cut(db: Database, { through, mark }: Cut): Promise<void> {
  const { store, done } = db.transaction("audit", "readwrite");
  const work = async () => {
    const [chain, last] = await Promise.all([store.get(CHAIN_KEY), store.getKey(Number(through))]);
    if (last === undefined) return;
    await Promise.all([
      store.put({ ...(chain as StoredChain), checkpoint: mark }, CHAIN_KEY),
      store.delete(seqs(0, Number(through))),
    ]);
  };
  await Promise.all([work(), done]);
}

/**
 * Keeps requests and the audit in a database that all tabs and workers of an origin share.
 * @example
 * const gate = await createGate({ policy, store: indexedDbStore(), secret });
 */
export function indexedDbStore(name = "confirmgate"): Store {
  let connection: Promise<Database> | undefined;

  async function close(): Promise<void> {
    const closing = connection;
    connection = undefined;
    (await closing?.catch(() => undefined))?.close();
  }

  function open(): Promise<Database> {
    connection ??= connect(name, close).catch((error) => {
      connection = undefined;
      throw error;
    });
    return connection;
  }

  const page = async (range: IDBKeyRange, limit: number) =>
    (await (await open()).getAll("audit", range, limit)) as Entry[];

  return {
    load: async (keys, withArgs) => load(await open(), keys, withArgs),
    commit: async (change) => commit(await open(), change),
    list: async (query) => list(await open(), query),
    prune: async (dueBy) => prune(await open(), dueBy),
    async *entries() {
      const last = await lastSeq(await open());
      for (let after = 0; after < last; ) {
        const entries = await page(seqs(after + 1, last), PAGE);
        for (const { entry } of entries) yield entry;
        after = entries.at(-1)?.seq ?? last;
      }
    },
    recent: async (search) => recent(await open(), search),
    async oldest({ after, limit }) {
      return (await page(seqs(Number(after ?? 0) + 1), limit)).map(({ seq, entry }) => ({ id: String(seq), entry }));
    },
    async cut(_, cuts) {
      for (const one of cuts) await cut(await open(), one);
    },
    async chains() {
      const chain = (await (await open()).get("audit", CHAIN_KEY)) as StoredChain | undefined;
      return chain ? [{ name: ONLY_CHAIN, head: chain.head, cut: chain.checkpoint }] : [];
    },
    close,
  };
}
