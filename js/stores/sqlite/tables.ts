// A store on any SQLite connection.

import { concat, dueAt, likePattern, movedFrom, ONLY_CHAIN, PAGE } from "../common.js";
import type {
  Awaitable,
  Chain,
  Commit,
  Committed,
  Found,
  ListPage,
  ListQuery,
  Row,
  Search,
  Store,
  Write,
} from "../store.js";
import { type Connection, statement, type Value } from "./schema.js";

/** Larger arguments have a table of their own, and leave an empty value in their row. */
const INLINE_BYTES = 600;
/** There they are stored in parts, since SQLite copies a value twice on its way in. */
const PART_BYTES = 256 << 10;
const ELSEWHERE = new Uint8Array(0);
const LONGEST_PATTERN = 20;
/** Comes before every place and sequence number. */
const FIRST = Number.MIN_SAFE_INTEGER;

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

  private write(write: Write, hasParts: boolean): void {
    const { key, version, value, keepUntil, list = null, labels, target = null, args, argsUntil } = write;
    if (hasParts && (args || argsUntil === 0)) this.run("dropParts", key);
    const inline = args && args.length > INLINE_BYTES ? ELSEWHERE : (args ?? null);
    this.run(
      "write",
      key,
      version,
      dueAt(write),
      keepUntil,
      argsUntil,
      target,
      value,
      inline,
      list,
      labels?.join(" ") ?? null,
      list,
    );
    for (let at = 0; inline === ELSEWHERE && args && at < args.length; at += PART_BYTES)
      this.run("insertPart", key, at, args.subarray(at, at + PART_BYTES));
  }

  commit({ checks, writes, audit }: Commit): Committed {
    const withParts = new Set<string>();
    for (const { key, version } of checks) {
      const [stored = 0, argsLength] = this.run<[number, number | null]>("state", key)[0] ?? [];
      if (stored !== version) return "conflict";
      if (argsLength === 0) withParts.add(key);
    }
    if (audit) {
      const moved = movedFrom(audit, this.chains()[0]?.head);
      if (moved) return moved;
      let seq = audit.seq - audit.entries.length;
      for (const entry of audit.entries) this.run("insertEntry", ++seq, audit.at, entry);
      this.run("setHead", audit.head);
    }
    for (const write of writes) this.write(write, withParts.has(write.key));
    return "stored";
  }

  list({ list, labels, cursor, limit }: ListQuery): ListPage {
    const rows = this.run<[string, number]>("list", JSON.stringify(labels), list, Number(cursor ?? FIRST), limit);
    return { keys: rows.map(([key]) => key), cursor: rows[limit - 1]?.[1].toString() };
  }

  chains(): Chain[] {
    return this.run<[Uint8Array, Uint8Array | null]>("chain").map(([head, cut]) => ({
      name: ONLY_CHAIN,
      head,
      cut: cut ?? undefined,
    }));
  }

  ends(): [first: number | null, last: number | null] {
    return this.run<[number | null, number | null]>("ends")[0] ?? [null, null];
  }

  page(after: number, last: number, limit: number): [seq: number, entry: string][] {
    return this.run("entries", after, last, limit);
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

  prune(dueBy: number): boolean {
    const keys = this.run<[string]>("due", dueBy, PAGE).flat();
    if (keys.length === 0) return false;
    // Each statement looks at the row's times again, since another process may have written it meanwhile.
    const drop = () =>
      ["pruneParts", "pruneRows", "postpone"].map((name) => this.run(name, dueBy, JSON.stringify(keys)));
    this.connection.transaction(drop, true);
    return keys.length === PAGE;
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
    list: (query) => use((tables) => tables.list(query)),
    prune: (dueBy) => use((tables) => tables.prune(dueBy)),
    recent: (search) => use((tables) => tables.recent(search)),
    chains: () => use((tables) => tables.chains()),

    async *entries() {
      const [, last] = await use((tables) => tables.ends());
      // It goes by pages, since an open cursor would stop this connection from writing meanwhile.
      for (let after: number | undefined = FIRST; after !== undefined; ) {
        const from: number = after;
        const page = await use((tables) => tables.page(from, last ?? 0, PAGE));
        for (const [, entry] of page) yield entry;
        after = page.at(-1)?.[0];
      }
    },

    async oldest({ after, limit }) {
      const page = await use((tables) => tables.page(Number(after ?? FIRST), Number.MAX_SAFE_INTEGER, limit));
      return page.map(([seq, entry]) => ({ id: String(seq), entry }));
    },

    cut: (_, cuts) =>
      atomically((tables) => {
        for (const { through, mark } of cuts) {
          tables.run("setCutMark", mark, Number(through));
          tables.run("cutEntries", Number(through));
        }
      }, true),

    close,
  };
}
