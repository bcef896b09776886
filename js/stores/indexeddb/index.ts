import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { checkFormat, PAGE, planCut, splitLines } from "../common.js";
import type { AuditCut, Chain, Commit, Found, Row, Search, Store } from "../store.js";

const FORMAT = 1;
/** Transactions that write take turns anyway, so one chain costs nothing. */
const CHAIN = "main";
/** Kept among the entries, after any of them, so that a read's commit touches one store. */
const CHAIN_KEY = "chain";

interface StoredRow {
  version: number;
  value: Uint8Array;
  keepUntil: number;
  /** The list's name, and the row's place in it. */
  listed?: [string, number] | undefined;
}

interface Schema extends DBSchema {
  rows: { key: string; value: StoredRow; indexes: { keepUntil: number; listed: [string, number] } };
  args: { key: string; value: { value: Uint8Array; keepUntil: number }; indexes: { keepUntil: number } };
  audit: { key: number | typeof CHAIN_KEY; value: { seq: number; at: number; entry: string } | Chain };
}

type Database = IDBPDatabase<Schema>;
type Entry = Exclude<Schema["audit"]["value"], Chain>;

/** Numbers sort before strings, so this leaves out the chain. */
const seqs = (from: number, to = Number.POSITIVE_INFINITY) => IDBKeyRange.bound(from, Math.max(from, to));

async function connect(name: string, onLoss: () => void): Promise<Database> {
  // A browser that is short of space may otherwise evict the audit. Only a page can ask, and need not wait for the answer.
  globalThis.navigator?.storage?.persist?.().catch(() => {});
  try {
    return await openDB<Schema>(name, FORMAT, {
      upgrade(db) {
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
    checkFormat((await indexedDB.databases()).find((db) => db.name === name)?.version, FORMAT);
    throw error;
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

async function commit(db: Database, { writes, guess, at, link }: Commit): Promise<boolean> {
  const expected = [...writes.map(({ key, version }) => ({ key, version: version - 1 })), ...(guess?.rows ?? [])];
  const transaction = db.transaction(expected.length > 0 ? ["audit", "rows", "args"] : ["audit"], "readwrite", {
    durability: "strict",
  });
  const audit = transaction.objectStore("audit");
  const work = async () => {
    const keys = [...new Set(expected.map(({ key }) => key))];
    const [chain, ...found] = await Promise.all([
      audit.get(CHAIN_KEY) as Promise<Chain | undefined>,
      ...keys.map((key) => transaction.objectStore("rows").get(key)),
    ]);
    const stored = new Map(keys.map((key, index) => [key, found[index]]));
    if (expected.some(({ key, version }) => (stored.get(key)?.version ?? 0) !== version)) return false;
    const { lines, seq, head } = link(CHAIN, chain?.head);
    const requests: Promise<unknown>[] = splitLines(lines).map((entry, index, { length }) => {
      const place = seq - length + index + 1;
      return audit.add({ seq: place, at, entry }, place);
    });
    requests.push(audit.put({ name: CHAIN, head, checkpoint: chain?.checkpoint }, CHAIN_KEY));
    for (const { key, version, value, keepUntil, list, args, argsUntil } of writes) {
      const before = stored.get(key)?.listed;
      const listed: StoredRow["listed"] = list && (before?.[0] === list ? before : [list, seq]);
      requests.push(transaction.objectStore("rows").put({ version, value, keepUntil, listed }, key));
      if (args) requests.push(transaction.objectStore("args").put({ value: args, keepUntil: argsUntil }, key));
      else if (argsUntil === 0 && version > 1) requests.push(transaction.objectStore("args").delete(key));
    }
    // The transaction reports whichever of them fails.
    Promise.allSettled(requests);
    transaction.commit();
    return true;
  };
  const aborted = (error: unknown) => {
    transaction.abort();
    throw error;
  };
  return (await Promise.all([work().catch(aborted), transaction.done]))[0];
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

async function prune(db: Database, now: number, cut: AuditCut | undefined): Promise<boolean> {
  const transaction = db.transaction(["rows", "args", "audit"], "readwrite");
  const drop = async (name: "rows" | "args") => {
    const store = transaction.objectStore(name);
    const due = await store.index("keepUntil").getAllKeys(IDBKeyRange.upperBound(now), PAGE);
    return (await Promise.all(due.map((key) => store.delete(key)))).length;
  };
  const cutAudit = async (cut: AuditCut) => {
    const audit = transaction.objectStore("audit");
    const [chain, oldest] = (await Promise.all([audit.get(CHAIN_KEY), audit.getAll(seqs(0), PAGE)])) as [
      Chain,
      Entry[],
    ];
    const plan = planCut(
      oldest.map((entry) => ({ ...entry, chain: CHAIN })),
      cut,
    );
    if (!plan) return 0;
    await Promise.all([
      audit.put({ ...chain, checkpoint: plan.checkpoints.get(CHAIN) }, CHAIN_KEY),
      audit.delete(seqs(0, plan.last.seq)),
    ]);
    return plan.count;
  };
  return (await Promise.all([drop("rows"), drop("args"), cut && cutAudit(cut), transaction.done])).includes(PAGE);
}

/** Keeps requests and the audit in a database that all tabs and workers of an origin share. */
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

  return {
    // Every request goes to another process.
    remote: true,
    load: async (keys, withArgs) => load(await open(), keys, withArgs),
    commit: async (change) => commit(await open(), change),
    async *list(list) {
      const places = IDBKeyRange.bound([list], [list, Number.POSITIVE_INFINITY]);
      yield* await (await open()).getAllKeysFromIndex("rows", "listed", places);
    },
    async *entries() {
      const last = await lastSeq(await open());
      for (let after = 0; after < last; ) {
        const page = (await (await open()).getAll("audit", seqs(after + 1, last), PAGE)) as Entry[];
        for (const { entry } of page) yield entry;
        after = page.at(-1)?.seq ?? last;
      }
    },
    recent: async (search) => recent(await open(), search),
    chains: async () => (await (await open()).getAll("audit", CHAIN_KEY)) as Chain[],
    prune: async (now, cut) => prune(await open(), now, cut),
    close,
  };
}
