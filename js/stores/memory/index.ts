import { isWanted, movedFrom, ONLY_CHAIN } from "../common.js";
import type { Chain, Commit, Committed, Found, ListPage, ListQuery, Row, Search, Store, Write } from "../store.js";

class Memory {
  private readonly rows = new Map<string, Write>();
  /** By key, the place of each row that is in a list. They are in the order of their places. */
  private readonly places = new Map<string, number>();
  private lastPlace = 0;
  entries: string[] = [];
  /** How many entries have been cut from the start. */
  cutCount = 0;
  chain: Chain | undefined;

  load(key: string, withArgs: boolean, follows = true): Row | undefined {
    const row = this.rows.get(key);
    if (!row) return undefined;
    const target = follows && row.target;
    const next = target && this.load(target, false, false);
    return {
      version: row.version,
      value: row.value,
      args: withArgs ? row.args : undefined,
      next: next ? { key: target, row: next } : undefined,
    };
  }

  commit({ checks, writes, audit }: Commit): Committed {
    if (checks.some(({ key, version }) => (this.rows.get(key)?.version ?? 0) !== version)) return "conflict";
    if (audit) {
      const moved = movedFrom(audit, this.chain?.head);
      if (moved) return moved;
      for (const entry of audit.entries) this.entries.push(entry);
      this.chain = { name: ONLY_CHAIN, head: audit.head, cut: this.chain?.cut };
    }
    for (const write of writes) {
      const stored = this.rows.get(write.key);
      this.rows.set(
        write.key,
        write.argsUntil > 0 && !write.args && stored?.args ? { ...write, args: stored.args } : write,
      );
      if (write.list === stored?.list) continue;
      this.places.delete(write.key);
      if (write.list) this.places.set(write.key, ++this.lastPlace);
    }
    return "stored";
  }

  list(query: ListQuery): ListPage {
    const keys: string[] = [];
    for (const [key, place] of this.places) {
      const row = this.rows.get(key);
      if (place <= Number(query.cursor ?? 0) || row?.list !== query.list || !isWanted(row.labels, query)) continue;
      if (keys.push(key) === query.limit) return { keys, cursor: String(place) };
    }
    return { keys, cursor: undefined };
  }

  prune(dueBy: number): boolean {
    for (const [key, row] of this.rows) {
      if (row.keepUntil <= dueBy) {
        this.rows.delete(key);
        this.places.delete(key);
      } else if (row.args && row.argsUntil <= dueBy) {
        const { args, ...rest } = row;
        this.rows.set(key, rest);
      }
    }
    return false;
  }

  /** A cursor is the place in the chain of the next entry to look at. */
  recent({ contains, limit, scan, cursor }: Search): Found {
    const entries: string[] = [];
    const start = cursor === undefined ? this.entries.length : Number(cursor) - this.cutCount;
    for (let count = Math.min(start, this.entries.length); count > 0; count--) {
      if (entries.length === limit || start - count >= scan) return { entries, cursor: String(count + this.cutCount) };
      const entry = this.entries[count - 1] ?? "";
      if (entry.toLowerCase().includes(contains)) entries.push(entry);
    }
    return { entries, cursor: undefined };
  }
}

/**
 * Keeps everything in this process, and loses it at exit.
 * @example
 * const gate = await createGate({ policy, store: memoryStore() });
 */
export function memoryStore(): Store {
  const memory = new Memory();
  return {
    volatile: true,
    load: (keys, withArgs) => keys.map((key) => memory.load(key, withArgs)),
    commit: (commit) => memory.commit(commit),
    list: (query) => memory.list(query),
    prune: (dueBy) => memory.prune(dueBy),
    entries: () => [...memory.entries],
    recent: (search) => memory.recent(search),
    oldest({ after, limit }) {
      const from = Math.max(0, Number(after ?? 0) - memory.cutCount);
      const page = memory.entries.slice(from, from + limit);
      return page.map((entry, index) => ({ id: String(memory.cutCount + from + index + 1), entry }));
    },
    cut(_, cuts) {
      for (const { through, mark } of cuts) {
        if (!memory.chain || Number(through) <= memory.cutCount) continue;
        memory.cutCount += memory.entries.splice(0, Number(through) - memory.cutCount).length;
        memory.chain = { ...memory.chain, cut: mark };
      }
    },
    chains: () => (memory.chain ? [memory.chain] : []),
    close() {},
  };
}
