import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GateError } from "../index.js";
import { likePattern, splitLines } from "./lines.js";
import { type Database, openDatabase } from "./sqlite-database.js";
import type { AuditCut, Awaitable, Commit, Found, Row, Search, Store } from "./store.js";

/** SQLite has one writer at a time, so one chain costs nothing and orders every entry. */
const CHAIN = "main";
const PAGE = 1000;
/** Arguments are stored in parts, since SQLite copies a value twice on its way in. */
const PART_BYTES = 256 << 10;
const LOCK_PATIENCE_MS = 10_000;

function prepare(db: Database) {
  const row = db.prepare<[string], Row>("SELECT version, value FROM confirmgate_rows WHERE key = ?");
  const argsParts = db
    .prepare<[string], Uint8Array>("SELECT value FROM confirmgate_args WHERE key = ? ORDER BY offset")
    .pluck();
  const version = db.prepare<[string], number>("SELECT version FROM confirmgate_rows WHERE key = ?").pluck();
  const put = db.prepare(`INSERT INTO confirmgate_rows VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    version = excluded.version, keep_until = excluded.keep_until, pending = excluded.pending, value = excluded.value`);
  const putArgs = db.prepare("INSERT INTO confirmgate_args VALUES (?, ?, ?, ?)");
  const dropArgs = db.prepare("DELETE FROM confirmgate_args WHERE key = ?");
  const chain = db.prepare<[], { head: Uint8Array; checkpoint: Uint8Array | null }>(
    `SELECT head, checkpoint FROM confirmgate_chains WHERE name = '${CHAIN}'`,
  );
  const append = db.prepare("INSERT INTO confirmgate_audit VALUES (?, ?, ?)");
  const setHead = db.prepare(
    `INSERT INTO confirmgate_chains VALUES ('${CHAIN}', ?, NULL) ON CONFLICT DO UPDATE SET head = excluded.head`,
  );
  const page = db.prepare<[number, number], { seq: number; at: number; entry: string }>(
    `SELECT seq, at, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ${PAGE}`,
  );

  function load(key: string, withArgs: boolean): Row | undefined {
    const found = row.get(key);
    return found && withArgs ? { ...found, args: Buffer.concat(argsParts.all(key)) } : found;
  }

  function commit({ writes, at, link }: Commit): boolean {
    if (writes.some((write) => (version.get(write.key) ?? 0) !== write.version - 1)) return false;
    const { lines, seq, head } = link(CHAIN, chain.get()?.head);
    for (const { key, version, value, keepUntil, pending, args, argsUntil } of writes) {
      put.run(key, version, keepUntil, Number(pending), value);
      if (argsUntil === 0) dropArgs.run(key);
      for (let at = 0; args && at < args.length; at += PART_BYTES)
        putArgs.run(key, at, argsUntil, args.subarray(at, at + PART_BYTES));
    }
    const entries = splitLines(lines);
    for (const [index, entry] of entries.entries()) append.run(seq - entries.length + index + 1, at, entry);
    setHead.run(head);
    return true;
  }

  const ends = db.prepare<[], { first: number | null; last: number | null }>(
    "SELECT (SELECT min(seq) FROM confirmgate_audit) AS first, (SELECT max(seq) FROM confirmgate_audit) AS last",
  );
  const matching = db.prepare<[number, number, string, number], { seq: number; entry: string }>(
    "SELECT seq, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? AND entry LIKE ? ESCAPE '\\' ORDER BY seq DESC LIMIT ?",
  );

  function recent({ contains, limit, scan, cursor }: Search): Found {
    const { first, last } = ends.get() ?? {};
    const from = cursor === undefined ? (last ?? 0) : Number(cursor);
    const found = matching.all(from - scan, from, likePattern(contains), limit);
    const next = found.length === limit ? (found.at(-1)?.seq ?? 0) - 1 : from - scan;
    return { entries: found.map(({ entry }) => entry), cursor: next >= (first ?? 1) ? String(next) : undefined };
  }

  function cutAudit(cut: AuditCut): number {
    const oldest = page.all(0, Number.MAX_SAFE_INTEGER);
    const firstKept = oldest.findIndex(({ at }) => at > cut.committedBy);
    const last = oldest[(firstKept < 0 ? oldest.length : firstKept) - 1];
    const checkpoint = last && cut.checkpoint(last.entry);
    if (!checkpoint) return 0;
    db.prepare(`UPDATE confirmgate_chains SET checkpoint = ? WHERE name = '${CHAIN}'`).run(checkpoint);
    return db.prepare("DELETE FROM confirmgate_audit WHERE seq <= ?").run(last.seq).changes;
  }

  function prune(now: number, cut: AuditCut | undefined): boolean {
    const dropped = ["confirmgate_rows", "confirmgate_args"].map((table) => {
      const due = `SELECT rowid FROM ${table} WHERE keep_until <= ? LIMIT ${PAGE}`;
      return db.prepare(`DELETE FROM ${table} WHERE rowid IN (${due})`).run(now).changes;
    });
    return Math.max(...dropped, cut ? cutAudit(cut) : 0) === PAGE;
  }

  return {
    db,
    load,
    chain,
    page,
    ends,
    recent,
    commit: db.transaction(commit).immediate,
    prune: db.transaction(prune).immediate,
  };
}

function isBusy(error: unknown): boolean {
  return String((error as { code?: unknown }).code).startsWith("SQLITE_BUSY");
}

/** Keeps requests and the audit in a SQLite file that any number of local processes can share. */
export function sqliteStore(path: string): Store {
  if (typeof path !== "string" || path === "" || path === ":memory:") {
    throw new GateError(
      "invalid_option",
      "sqliteStore needs the path of a file; for a volatile store use memoryStore()",
    );
  }
  const file = resolve(path);
  let open: ReturnType<typeof prepare> | undefined;
  const connect = () => (open ??= prepare(openDatabase(file)));

  /** Waits for another process's lock without holding up the event loop. */
  function use<T>(work: (sql: ReturnType<typeof prepare>) => T, giveUpAt?: number): Awaitable<T> {
    try {
      return work(connect());
    } catch (error) {
      const deadline = giveUpAt ?? performance.now() + LOCK_PATIENCE_MS;
      if (!isBusy(error) || performance.now() > deadline) throw error;
      return sleep(1 + Math.random() * 10).then(() => use(work, deadline));
    }
  }

  try {
    connect();
  } catch (cause) {
    if (!isBusy(cause))
      throw new GateError("store_failed", `cannot open ${file}: ${(cause as Error).message}`, { cause });
  }

  return {
    load: (keys, withArgs) => use((sql) => keys.map((key) => sql.load(key, withArgs))),
    commit: (commit) => use((sql) => sql.commit(commit)),
    recent: (search) => use((sql) => sql.recent(search)),
    prune: (now, cut) => use((sql) => sql.prune(now, cut)),

    async *pending() {
      const query = "SELECT key FROM confirmgate_rows WHERE pending = 1 ORDER BY rowid";
      yield* await use((sql) => sql.db.prepare<[], string>(query).pluck().all());
    },

    async *entries() {
      const last = await use((sql) => sql.ends.get()?.last);
      // By pages, since an open cursor would stop this connection from writing meanwhile.
      for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined; ) {
        const from: number = after;
        const page = await use((sql) => sql.page.all(from, last ?? 0));
        for (const { entry } of page) yield entry;
        after = page.at(-1)?.seq;
      }
    },

    chains: () =>
      use((sql) =>
        sql.chain.all().map(({ head, checkpoint }) => ({ name: CHAIN, head, checkpoint: checkpoint ?? undefined })),
      ),

    close() {
      open?.db.close();
      open = undefined;
    },
  };
}
