import { firstDue, likePattern, PAGE, planCut, RECHECK_STARTED_MS, splitLines } from "./common.js";
import type { Database } from "./sqlite-database.js";
import type { AuditCut, Chain, Commit, Found, List, Row, Search, Write } from "./store.js";

/** SQLite has one writer at a time, so one chain costs nothing and orders every entry. */
const CHAIN = "main";
/** Larger arguments have a table of their own, and leave an empty value in their row. */
const INLINE_BYTES = 600;
/** There they are stored in parts, since SQLite copies a value twice on its way in. */
const PART_BYTES = 256 << 10;
const ELSEWHERE = new Uint8Array(0);

type Stored = [version: number, value: Uint8Array, args: Uint8Array | null, target: string | null];

function prepareRows(db: Database) {
  const row = db
    .prepare<[string], Stored>("SELECT version, value, args, target FROM confirmgate_rows WHERE key = ?")
    .raw();
  const parts = db
    .prepare<[string], Uint8Array>("SELECT value FROM confirmgate_args WHERE key = ? ORDER BY offset")
    .pluck();
  const state = db
    .prepare<[string], [version: number, argsLength: number | null]>(
      "SELECT version, length(args) FROM confirmgate_rows WHERE key = ?",
    )
    .raw();
  const insert = db.prepare("INSERT INTO confirmgate_rows VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?)");
  const update = db.prepare(`UPDATE confirmgate_rows SET version = version + 1, keep_until = ?, args_until = ?,
    pending = iif(?, coalesce(pending, ?), NULL), started = ?, target = ?, value = ?, args = iif(?, args, NULL) WHERE key = ?`);
  const insertPart = db.prepare("INSERT INTO confirmgate_args VALUES (?, ?, ?)");
  const dropParts = db.prepare("DELETE FROM confirmgate_args WHERE key = ?");
  const lists = {
    pending: "SELECT key FROM confirmgate_rows WHERE pending IS NOT NULL ORDER BY pending",
    started: "SELECT key FROM confirmgate_rows WHERE started ORDER BY keep_until",
  };

  function load(key: string, withArgs: boolean, follows = true): Row | undefined {
    const [version, value, inline, target] = row.get(key) ?? [];
    if (version === undefined || !value) return undefined;
    const args = withArgs && inline?.length === 0 ? Buffer.concat(parts.all(key)) : (inline ?? undefined);
    const next = target && follows && load(target, false, false);
    return { version, value, args: withArgs ? args : undefined, next: next ? { key: target, row: next } : undefined };
  }

  /** Gives what writes them, with `place` in the pending list, unless a version does not match. */
  function stage(writes: Write[]): ((place: number) => void) | undefined {
    const states = writes.map(({ key }) => state.get(key));
    if (writes.some(({ version }, index) => (states[index]?.[0] ?? 0) !== version - 1)) return undefined;
    return (place) => {
      for (const [index, write] of writes.entries()) {
        const { key, version, value, keepUntil, list, target = null, args, argsUntil } = write;
        const [isPending, isStarted] = [Number(list === "pending"), Number(list === "started")];
        if (version > 1) {
          update.run(keepUntil, argsUntil, isPending, place, isStarted, target, value, argsUntil, key);
          if (argsUntil === 0 && states[index]?.[1] === 0) dropParts.run(key);
          continue;
        }
        const inline = args && args.length > INLINE_BYTES ? ELSEWHERE : (args ?? null);
        insert.run(
          key,
          firstDue(write),
          keepUntil,
          argsUntil,
          isPending ? place : null,
          isStarted,
          target,
          value,
          inline,
        );
        for (let at = 0; inline === ELSEWHERE && args && at < args.length; at += PART_BYTES)
          insertPart.run(key, at, args.subarray(at, at + PART_BYTES));
      }
    };
  }

  function prune(now: number): number {
    const due = `SELECT key FROM confirmgate_rows WHERE due <= :now ORDER BY due LIMIT ${PAGE}`;
    const keys = db.prepare<[object], string>(due).pluck().all({ now });
    const among = "key IN (SELECT value FROM json_each(:keys))";
    const run = (sql: string) => keys.length > 0 && db.prepare(sql).run({ now, keys: JSON.stringify(keys) });
    run(`DELETE FROM confirmgate_args WHERE key IN
      (SELECT key FROM confirmgate_rows WHERE ${among} AND min(args_until, keep_until) <= :now)`);
    run(`DELETE FROM confirmgate_rows WHERE ${among} AND keep_until <= :now`);
    run(`UPDATE confirmgate_rows SET args = iif(args_until > :now, args, NULL),
      due = min(iif(args_until > :now, args_until, keep_until), keep_until, iif(started, :now + ${RECHECK_STARTED_MS}, keep_until)) WHERE ${among}`);
    return keys.length;
  }

  return { load, stage, prune, list: (list: List) => db.prepare<[], string>(lists[list]).pluck().all() };
}

function prepareAudit(db: Database) {
  const chain = db.prepare<[], { head: Uint8Array; checkpoint: Uint8Array | null }>(
    `SELECT head, checkpoint FROM confirmgate_chains WHERE name = '${CHAIN}'`,
  );
  const head = db.prepare<[], Uint8Array>(`SELECT head FROM confirmgate_chains WHERE name = '${CHAIN}'`).pluck();
  const insert = db.prepare("INSERT INTO confirmgate_audit VALUES (?, ?, ?)");
  const setHead = db.prepare(
    `INSERT INTO confirmgate_chains VALUES ('${CHAIN}', ?, NULL) ON CONFLICT DO UPDATE SET head = excluded.head`,
  );
  const page = db.prepare<[number, number], { chain: string; seq: number; at: number; entry: string }>(
    `SELECT '${CHAIN}' AS chain, seq, at, entry FROM confirmgate_audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ${PAGE}`,
  );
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

  /** Gives the sequence number of the last entry. */
  function append({ at, link }: Commit): number {
    const linked = link(CHAIN, head.get());
    const entries = splitLines(linked.lines);
    for (const [index, entry] of entries.entries()) insert.run(linked.seq - entries.length + index + 1, at, entry);
    setHead.run(linked.head);
    return linked.seq;
  }

  function cut(cut: AuditCut): number {
    const plan = planCut(page.all(0, Number.MAX_SAFE_INTEGER), cut);
    if (!plan) return 0;
    db.prepare(`UPDATE confirmgate_chains SET checkpoint = ? WHERE name = '${CHAIN}'`).run(plan.checkpoints.get(CHAIN));
    return db.prepare("DELETE FROM confirmgate_audit WHERE seq <= ?").run(plan.last.seq).changes;
  }

  return {
    chains: (): Chain[] =>
      chain.all().map(({ head, checkpoint }) => ({ name: CHAIN, head, checkpoint: checkpoint ?? undefined })),
    page: (after: number, last: number) => page.all(after, last),
    last: () => ends.get()?.last ?? 0,
    recent,
    append,
    cut,
  };
}

export interface Statements {
  db: Database;
  rows: ReturnType<typeof prepareRows>;
  audit: ReturnType<typeof prepareAudit>;
  loadWithArgs(keys: string[]): (Row | undefined)[];
  commit(commit: Commit): boolean;
  prune(now: number, cut: AuditCut | undefined): boolean;
}

export function prepare(db: Database): Statements {
  const [rows, audit] = [prepareRows(db), prepareAudit(db)];

  function commit(commit: Commit): boolean {
    const write = rows.stage(commit.writes);
    write?.(audit.append(commit));
    return write !== undefined;
  }

  const prune = (now: number, cut: AuditCut | undefined) =>
    Math.max(rows.prune(now), cut ? audit.cut(cut) : 0) === PAGE;

  const loadWithArgs = db.transaction((keys: string[]) => keys.map((key) => rows.load(key, true)));

  return {
    db,
    rows,
    audit,
    loadWithArgs,
    commit: db.transaction(commit).immediate,
    prune: db.transaction(prune).immediate,
  };
}
