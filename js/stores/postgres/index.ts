import { GateError } from "../../index.js";
import { dueAt, likePattern, PAGE } from "../common.js";
import { bufferOf, offerChain, surviveErrors } from "../remote.js";
import type { Commit, Committed, Found, Row, Search, Store } from "../store.js";
import { Database, isConflict, type PostgresPool } from "./database.js";

export type { PostgresPool };

type Version = [version: number | null, value: Buffer];
type LoadedRow = [
  epoch: string | null,
  ...Version,
  args: Buffer | null,
  doubted: boolean | null,
  nextKey: string | null,
  ...Version,
  boolean | null,
];

const LAST_ID = Number.MAX_SAFE_INTEGER;

const linesOf = (entries: string) => entries.split("\n").slice(0, -1);

function parseRow([stored, version, value, args, doubted, key, nextVersion, nextValue, isNextDoubted]: LoadedRow):
  | Row
  | undefined {
  if (version === null) return undefined;
  const epoch = stored ?? undefined;
  const row = { version: nextVersion ?? 0, value: nextValue, epoch, doubted: isNextDoubted === true };
  return {
    version,
    value,
    args: args ?? undefined,
    epoch,
    doubted: doubted === true,
    next: key ? { key, row } : undefined,
  };
}

/** The values and arguments travel as one binary parameter, and all else about the writes as JSON. */
function packWrites({ checks, writes }: Commit): { json: string; blob: Buffer } {
  const replaced = new Map(checks.map(({ key, version }) => [key, version]));
  let valueAt = 1;
  const described = writes.map((write, number) => {
    const { value, args, ...rest } = write;
    const place = { valueAt, valueLength: value.length, argsLength: args?.length };
    valueAt += value.length + (args?.length ?? 0);
    return { ...rest, ...place, number, replaces: replaced.get(write.key), due: dueAt(write) };
  });
  // Commits that lock their rows in one order cannot deadlock.
  described.sort((a, b) => (a.key < b.key ? -1 : 1));
  return {
    json: JSON.stringify(described),
    blob: Buffer.concat(writes.flatMap(({ value, args }) => (args ? [value, args] : [value]))),
  };
}

async function commit(db: Database, change: Commit): Promise<Committed> {
  const { checks, writes, audit } = change;
  const { json, blob } = packWrites(change);
  const entries = [
    audit?.chain,
    bufferOf(audit?.after),
    bufferOf(audit?.head),
    audit?.at,
    audit && `${audit.entries.join("\n")}\n`,
  ];
  try {
    const epochs = [...new Set(checks.flatMap(({ epoch }) => epoch ?? []))];
    const expected = [checks.map(({ key }) => key), checks.map(({ version }) => version), epochs];
    const values = [...expected, writes.length > 0 ? json : null, blob, ...entries];
    const [[status, chain, head] = []] = await db.attempt<[string, string | null, Buffer]>("commit", ...values);
    if (status === "moved") return offerChain(chain && head ? { chain, head } : undefined);
    return status === "stored" ? status : "conflict";
  } catch (error) {
    if (isConflict(error)) return "conflict";
    throw error;
  }
}

async function ends(db: Database): Promise<{ first: number; last: number }> {
  const [[first, last] = []] = await db.run<[string, string]>("ends");
  return { first: Number(first ?? 1), last: Number(last ?? 0) };
}

/** A cursor is a commit's id, and how many of its entries are left. */
async function recent(db: Database, { contains, limit, scan, cursor }: Search): Promise<Found> {
  const { first, last } = await ends(db);
  const [from = last, left] = cursor?.split(".").map(Number) ?? [];
  if (!Number.isSafeInteger(from)) return { entries: [], cursor: undefined };
  const commits = await db.run<[string, string]>("search", from - scan, from, likePattern(contains), limit + 1);
  const entries: string[] = [];
  for (const [id, lines] of commits) {
    const unread = linesOf(lines).slice(0, Number(id) === from ? left : undefined);
    for (let line = unread.pop(); line !== undefined; line = unread.pop()) {
      if (entries.length === limit) return { entries, cursor: `${id}.${unread.length + 1}` };
      if (line.toLowerCase().includes(contains)) entries.push(line);
    }
  }
  const next = commits.length > limit ? Number(commits.at(-1)?.[0]) - 1 : from - scan;
  return { entries, cursor: next >= first ? String(next) : undefined };
}

/**
 * Keeps requests and the audit in PostgreSQL, in tables that it creates. The pool stays yours to end.
 * @example
 * const gate = await createGate({ policy, store: postgresStore(new pg.Pool({ connectionString })), secret });
 */
export function postgresStore(pool: PostgresPool, ...more: never[]): Store {
  if (typeof pool?.connect !== "function" || !("totalCount" in pool))
    throw new GateError(
      "invalid_option",
      "postgresStore needs a pg.Pool; a single client could be inside a transaction",
    );
  if (more.some((option) => option !== undefined))
    throw new GateError(
      "invalid_option",
      "postgresStore has no options; it uses the first schema of the pool's search_path",
    );
  surviveErrors(pool);
  const db = new Database(pool);
  return {
    load: async (keys, withArgs) => (await db.run<LoadedRow>("load", keys, withArgs)).map(parseRow),
    commit: (change) => commit(db, change),
    async list({ list, labels, cursor, limit }) {
      const rows = await db.run<[string, string]>("list", list, cursor ?? 0, labels, limit);
      return { keys: rows.map(([key]) => key), cursor: rows[limit - 1]?.[1] };
    },
    prune: async (dueBy) => (await db.run<[boolean]>("prune", dueBy, PAGE))[0]?.[0] === true,

    // It stops at the last id of its start, within which no chain has a gap, though commits end out of order.
    async *entries() {
      const { last } = await ends(db);
      for (let after: string | undefined = "0"; after !== undefined; ) {
        const page: [string, string][] = await db.run("entries", after, last, PAGE);
        for (const [, entries] of page) yield* linesOf(entries);
        after = page.at(-1)?.[0];
      }
    },
    recent: (search) => recent(db, search),
    async oldest({ after = "0", limit }) {
      const page = await db.run<[string, string]>("entries", after, LAST_ID, limit);
      return page.map(([id, entries]) => ({ id, entry: linesOf(entries).at(-1) ?? "" }));
    },
    async cut(_, cuts) {
      await db.run(
        "cut",
        cuts.map(({ chain }) => chain),
        cuts.map(({ through }) => through),
        cuts.map(({ mark }) => bufferOf(mark)),
      );
    },
    async chains() {
      const chains = await db.run<[string, Buffer, Buffer | null]>("chains");
      return chains.map(([name, head, cut]) => ({ name, head, cut: cut ?? undefined }));
    },
    time: async () => Number((await db.run<[string]>("time"))[0]?.[0]),
    close() {},
  };
}
