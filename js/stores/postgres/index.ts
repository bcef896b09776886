import { createHash } from "node:crypto";
import { GateError } from "../../index.js";
import { checkFormat, likePattern, PAGE, planCut, RECHECK_STARTED_MS } from "../common.js";
import { type Appended, bufferOf, Epochs, inTime, type Lane, Lanes, surviveErrors } from "../remote.js";
import type { AuditCut, Commit, Found, Row, Search, Store } from "../store.js";
import { commitStatement } from "./commit.js";
import { FORMAT, SET_UP } from "./schema.js";

/** What the store uses of a `pg.Pool`. */
export interface PostgresPool {
  connect(): Promise<{
    query(config: { text: string; values: unknown[] }): Promise<{ rows: unknown[] }>;
    on(event: "error", listener: () => void): unknown;
    release(isBroken: boolean): void;
  }>;
  on(event: "error", listener: () => void): unknown;
}

type StoredRow = [
  version: number,
  value: string,
  doubted: boolean,
  args: string | null,
  target: string | null,
  ...next: [number, string, boolean] | [null, null, false],
];

const UNDEFINED_OBJECTS = ["42P01", "42883"];
/** PostgreSQL has rolled these back, so they are as clear as a version that did not match. */
const CONFLICTS = ["23505", "40001", "40P01"];

const codeOf = (error: unknown) => String((error as { code?: unknown }).code);
const fromBase64 = (text: string) => Buffer.from(text, "base64");
const linesOf = (entries: string) => entries.split("\n").slice(0, -1);

function parseRows(json: string): (Row | undefined)[] {
  return (JSON.parse(json) as (StoredRow | null)[]).map((stored) => {
    if (!stored) return undefined;
    const [version, value, doubted, args, key, nextVersion, nextValue, isNextDoubted] = stored;
    const next =
      key && nextVersion
        ? { key, row: { version: nextVersion, value: fromBase64(nextValue), args: undefined, doubted: isNextDoubted } }
        : undefined;
    return { version, value: fromBase64(value), args: args ? fromBase64(args) : undefined, doubted, next };
  });
}

function parseSpare(text: string | null): Lane | undefined {
  const [name, head] = text?.split(" ") ?? [];
  return name && head ? { name, head: Buffer.from(head, "hex") } : undefined;
}

const statementNames = new Map<string, string>();

/** By its text, so that two versions of this package can share a pool. */
function nameOf(text: string): string {
  const name =
    statementNames.get(text) ?? `confirmgate_${createHash("sha256").update(text).digest("hex").slice(0, 16)}`;
  statementNames.set(text, name);
  return name;
}

class Postgres {
  private ready: Promise<void> | undefined;
  private isReady = false;
  private readonly lanes = new Lanes("");
  readonly epochs = new Epochs();

  constructor(private readonly pool: PostgresPool) {}

  private async send<Result extends unknown[]>(text: string, values: unknown[] = [], name?: string): Promise<Result[]> {
    const connecting = this.pool.connect();
    const client = await inTime(connecting).catch((error) => {
      connecting.then(
        (late) => late.release(false),
        () => {},
      );
      throw error;
    });
    surviveErrors(client);
    let isBroken = false;
    try {
      const config = { text, values, name, rowMode: "array" };
      return (await inTime(client.query(config))).rows as Result[];
    } catch (error) {
      // The pool's own `query` would also drop the connection after a conflict.
      isBroken = !CONFLICTS.includes(codeOf(error));
      throw error;
    } finally {
      client.release(isBroken);
    }
  }

  private async setUp(): Promise<void> {
    const format = () => this.send<[number]>("SELECT version FROM confirmgate_format");
    const [stored] = await format().catch(async (error) => {
      if (!UNDEFINED_OBJECTS.includes(codeOf(error))) throw error;
      await this.send(SET_UP);
      return format();
    });
    checkFormat(stored?.[0], FORMAT);
    this.isReady = true;
  }

  /** `name`: the server keeps the statement's plan. */
  async query<Result extends unknown[]>(text: string, values?: unknown[], name?: string): Promise<Result[]> {
    try {
      if (!this.isReady) {
        this.ready ??= this.setUp().finally(() => {
          this.ready = undefined;
        });
        await this.ready;
      }
      return await this.send<Result>(text, values, name);
    } catch (error) {
      // It may have been dropped, or upgraded by a newer version.
      if (UNDEFINED_OBJECTS.includes(codeOf(error))) this.isReady = false;
      throw error;
    }
  }

  async load(keys: string[], withArgs: boolean): Promise<(Row | undefined)[]> {
    const { wantsSpare } = this.lanes;
    const text =
      "SELECT confirmgate_load($1, $2)::text, CASE WHEN $3 THEN confirmgate_spare() END, confirmgate_timeline()";
    // A key from a caller's token can be any text, and PostgreSQL refuses some.
    const values = [keys.map((key) => (/^\w+$/.test(key) ? key : "")), withArgs, wantsSpare];
    const [[json, spare, timeline] = ["[]", null, null]] = await this.query<[string, string | null, string | null]>(
      text,
      values,
      nameOf(text),
    );
    this.epochs.see(timeline ?? "");
    if (wantsSpare) this.lanes.offer(parseSpare(spare));
    return parseRows(json);
  }

  commit(commit: Commit): Promise<boolean> {
    return this.lanes.append(commit.link, async (place): Promise<Appended> => {
      if (this.epochs.hasOutlived(commit)) return { status: "conflict", spare: undefined };
      const { text, values } = commitStatement(
        commit,
        place,
        commit.epoch === undefined ? undefined : this.epochs.name(),
      );
      try {
        const [[refusal] = ["moved"]] = await this.query<[string | null]>(text, values, nameOf(text));
        if (refusal === null) return { status: "stored" };
        const [status, timeline = "", spare = null, found] = refusal.split("|");
        this.epochs.see(timeline);
        if (found) commit.guess?.correct(parseRows(found).slice(0, commit.guess.rows.length));
        return { status: status === "moved" ? status : "conflict", spare: parseSpare(spare) };
      } catch (error) {
        if (CONFLICTS.includes(codeOf(error))) return { status: "conflict", spare: undefined };
        throw error;
      }
    });
  }

  private async ends(): Promise<[first: number, last: number]> {
    const [[first, last] = []] = await this.query<[string, string]>("SELECT min(id), max(id) FROM confirmgate_audit");
    return [Number(first ?? 1), Number(last ?? 0)];
  }

  /** Up to the last id at the start, within which no chain has a gap, though commits end out of order. */
  async *entries(): AsyncIterable<string> {
    const [, last] = await this.ends();
    const text = `SELECT id, entries FROM confirmgate_audit WHERE id > $1 AND id <= $2 ORDER BY id LIMIT ${PAGE}`;
    for (let after: string | undefined = "0"; after !== undefined; ) {
      const page: [string, string][] = await this.query(text, [after, last]);
      for (const [, entries] of page) yield* linesOf(entries);
      after = page.at(-1)?.[0];
    }
  }

  /** A cursor is a commit's id, and how many of its entries are left. */
  async recent({ contains, limit, scan, cursor }: Search): Promise<Found> {
    const [first, last] = await this.ends();
    const [from = last, left] = cursor?.split(".").map(Number) ?? [];
    if (!Number.isSafeInteger(from)) return { entries: [], cursor: undefined };
    const text = `SELECT id, entries FROM confirmgate_audit WHERE id > $1 AND id <= $2 AND entries COLLATE "C" ILIKE $3 ORDER BY id DESC LIMIT $4`;
    const commits = await this.query<[string, string]>(text, [from - scan, from, likePattern(contains), limit + 1]);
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

  async pruneRows(now: number): Promise<boolean> {
    const text = `WITH looked AS (
        SELECT key, keep_until <= $1 AS is_over FROM confirmgate_rows WHERE due <= $1 ORDER BY due LIMIT ${PAGE} FOR UPDATE SKIP LOCKED
      ), dropped AS (
        DELETE FROM confirmgate_rows WHERE key = ANY (ARRAY(SELECT key FROM looked WHERE is_over))
      ), put_off AS (
        UPDATE confirmgate_rows SET args = CASE WHEN args_until > $1 THEN args END, due = least(
          keep_until, CASE WHEN args_until > $1 THEN args_until END, CASE WHEN started THEN $1 + ${RECHECK_STARTED_MS} END
        ) WHERE key = ANY (ARRAY(SELECT key FROM looked WHERE NOT is_over))
      ) SELECT count(*) = ${PAGE} FROM looked`;
    return (await this.query<[boolean]>(text, [now]))[0]?.[0] === true;
  }

  async cutAudit(cut: AuditCut): Promise<boolean> {
    const oldest = await this.query<[string, string, string, string]>(
      `SELECT id, chain, at, entries FROM confirmgate_audit ORDER BY id LIMIT ${PAGE}`,
    );
    const plan = planCut(
      oldest.map(([id, chain, at, entries]) => ({ id, chain, at: Number(at), entry: linesOf(entries).at(-1) ?? "" })),
      cut,
    );
    if (!plan) return false;
    // A checkpoint is set only where this statement deleted something, so a slower gate cannot move one back.
    const text = `WITH gone AS (DELETE FROM confirmgate_audit WHERE id = ANY ($1) RETURNING chain)
      UPDATE confirmgate_chains SET checkpoint = mark FROM unnest($2::text[], $3::bytea[]) AS marks(chain, mark)
      WHERE name = marks.chain AND name IN (SELECT chain FROM gone)`;
    await this.query(text, [
      oldest.slice(0, plan.count).map(([id]) => id),
      [...plan.checkpoints.keys()],
      [...plan.checkpoints.values()].map(bufferOf),
    ]);
    return plan.count === PAGE;
  }
}

/** Keeps requests and the audit in PostgreSQL, in tables that it creates. The pool stays yours to end. */
export function postgresStore(pool: PostgresPool): Store {
  if (typeof pool?.connect !== "function" || !("totalCount" in pool))
    throw new GateError(
      "invalid_option",
      "postgresStore needs a pg.Pool; a single client could be inside a transaction",
    );
  surviveErrors(pool);
  const db = new Postgres(pool);
  const lists = {
    pending: "SELECT key FROM confirmgate_rows WHERE pending IS NOT NULL ORDER BY pending",
    started: "SELECT key FROM confirmgate_rows WHERE started ORDER BY keep_until",
  };
  return {
    remote: true,
    load: (keys, withArgs) => db.load(keys, withArgs),
    commit: (commit) => db.commit(commit),
    async *list(list) {
      yield* (await db.query<[string]>(lists[list])).flat();
    },
    entries: () => db.entries(),
    recent: (search) => db.recent(search),
    async chains() {
      const chains = await db.query<[string, Buffer, Buffer | null]>(
        "SELECT name, head, checkpoint FROM confirmgate_chains ORDER BY name",
      );
      return chains.map(([name, head, checkpoint]) => ({ name, head, checkpoint: checkpoint ?? undefined }));
    },
    prune: async (now, cut) => [await db.pruneRows(now), cut && (await db.cutAudit(cut))].includes(true),
    epoch: () => db.epochs.count,
    time: async () => Number((await db.query<[string]>("SELECT extract(epoch FROM clock_timestamp()) * 1000"))[0]?.[0]),
    close() {},
  };
}
