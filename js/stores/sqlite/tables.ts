// A store on any SQLite connection.

import { concat } from "../../wasm/slab.js";
import { firstDue, likePattern, PAGE, planCut, splitLines } from "../common.js";
import type { AuditCut, Awaitable, Chain, Commit, Found, Row, Search, Store, Write } from "../store.js";
import { type Connection, statement, type Value } from "./schema.js";

const CHAIN = "main";
/** Larger arguments have a table of their own, and leave an empty value in their row. */
const INLINE_BYTES = 600;
/** There they are stored in parts, since SQLite copies a value twice on its way in. */
const PART_BYTES = 256 << 10;
const ELSEWHERE = new Uint8Array(0);
const LONGEST_PATTERN = 20;

export class Tables {
  constructor(readonly connection: Connection) {}

  run<Row extends unknown[]>(name: string, ...values: Value[]): Row[] {
    return this.connection.query<Row>(statement(name), values);
  }

  load(key: string, withArgs: boolean, follows = true): Row | undefined {
    const [version, value, inline, target] =
      this.run<[number, Uint8Array, Uint8Array | null, string | null]>("row", key)[0] ?? [];
    if (version === undefined || !value) return undefined;
    const args =
      withArgs && inline?.length === 0 ? concat(this.run<[Uint8Array]>("parts", key).flat()) : (inline ?? undefined);
    const next = target && follows && this.load(target, false, false);
    return { version, value, args: withArgs ? args : undefined, next: next ? { key: target, row: next } : undefined };
  }

  private write(write: Write, place: number, hasParts: boolean): void {
    const { key, version, value, keepUntil, list, target = null, args, argsUntil } = write;
    const [isPending, isStarted] = [Number(list === "pending"), Number(list === "started")];
    if (version > 1) {
      this.run("updateRow", keepUntil, argsUntil, isPending, place, isStarted, target, value, argsUntil, key);
      if (argsUntil === 0 && hasParts) this.run("dropParts", key);
      return;
    }
    const inline = args && args.length > INLINE_BYTES ? ELSEWHERE : (args ?? null);
    this.run(
      "insertRow",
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
      this.run("insertPart", key, at, args.subarray(at, at + PART_BYTES));
  }

  commit({ writes, at, link }: Commit): boolean {
    const states = writes.map(({ key }) => this.run<[version: number, argsLength: number | null]>("state", key)[0]);
    if (writes.some(({ version }, index) => (states[index]?.[0] ?? 0) !== version - 1)) return false;
    const { lines, seq, head } = link(CHAIN, this.chains()[0]?.head);
    const entries = splitLines(lines);
    for (const [index, entry] of entries.entries())
      this.run("insertEntry", seq - entries.length + index + 1, at, entry);
    this.run("setHead", head);
    for (const [index, write] of writes.entries()) this.write(write, seq, states[index]?.[1] === 0);
    return true;
  }

  chains(): Chain[] {
    return this.run<[Uint8Array, Uint8Array | null]>("chain").map(([head, checkpoint]) => ({
      name: CHAIN,
      head,
      checkpoint: checkpoint ?? undefined,
    }));
  }

  ends(): [first: number | null, last: number | null] {
    return this.run<[number | null, number | null]>("ends")[0] ?? [null, null];
  }

  page(after: number, last: number) {
    return this.run<[number, number, string]>("entries", after, last, PAGE).map(([seq, at, entry]) => ({
      chain: CHAIN,
      seq,
      at,
      entry,
    }));
  }

  recent({ contains, limit, scan, cursor }: Search): Found {
    const [first, last] = this.ends();
    const from = cursor === undefined ? (last ?? 0) : Number(cursor) || 0;
    const found = this.run<[number, string]>(
      "search",
      from - scan,
      from,
      likePattern(contains.slice(0, LONGEST_PATTERN)),
      contains,
      limit,
    );
    const next = found.length === limit ? (found.at(-1)?.[0] ?? 0) - 1 : from - scan;
    return { entries: found.map(([, entry]) => entry), cursor: next >= (first ?? 1) ? String(next) : undefined };
  }

  prune(now: number, cut: AuditCut | undefined): boolean {
    const keys = this.run<[string]>("due", now, PAGE).flat();
    for (const name of keys.length > 0 ? ["pruneParts", "pruneRows", "postpone"] : [])
      this.run(name, now, JSON.stringify(keys));
    const plan = cut && planCut(this.page(0, Number.MAX_SAFE_INTEGER), cut);
    if (plan) {
      this.run("setCheckpoint", plan.checkpoints.get(CHAIN) ?? null);
      this.run("cutEntries", plan.last.seq);
    }
    return keys.length === PAGE || plan?.count === PAGE;
  }
}

/** `use` lends the tables, at once or when they are free. */
export function storeOn(use: <T>(work: (tables: Tables) => T) => Awaitable<T>, close: Store["close"]): Store {
  const atomically = <T>(work: (tables: Tables) => T, writes: boolean) =>
    use((tables) => tables.connection.transaction(() => work(tables), writes));
  return {
    load(keys, withArgs) {
      const load = (tables: Tables) => keys.map((key) => tables.load(key, withArgs));
      return withArgs ? atomically(load, false) : use(load);
    },
    commit: (commit) => atomically((tables) => tables.commit(commit), true),
    prune: (now, cut) => atomically((tables) => tables.prune(now, cut), true),
    recent: (search) => use((tables) => tables.recent(search)),
    chains: () => use((tables) => tables.chains()),

    async *list(list) {
      yield* await use((tables) => tables.run<[string]>(list).flat());
    },

    async *entries() {
      const [, last] = await use((tables) => tables.ends());
      // By pages, since an open cursor would stop this connection from writing meanwhile.
      for (let after: number | undefined = Number.MIN_SAFE_INTEGER; after !== undefined; ) {
        const from: number = after;
        const page = await use((tables) => tables.page(from, last ?? 0));
        for (const { entry } of page) yield entry;
        after = page.at(-1)?.seq;
      }
    },

    close,
  };
}
