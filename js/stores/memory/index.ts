import { splitLines } from "../common.js";
import type { AuditCut, Chain, Commit, Found, Row, Search, Store, Write } from "../store.js";
import { PackedRows } from "./packed-rows.js";

const CHAIN = "main";
const PACK_EVERY = 256;
const PAGE_BYTES = 64 << 10;

/** Audit entries are packed as bytes, which the garbage collector need not trace. */
interface Page {
  bytes: Uint8Array;
  used: number;
  latest: number;
}

const entriesOf = (page: Page) => splitLines(page.bytes.subarray(0, page.used));

class Memory {
  /** Rows that hold arguments or are in a list, and the last few that ended. */
  recent = new Map<string, Write>();
  private readonly packed = new PackedRows();
  private commitsUntilPacking = PACK_EVERY;
  private readonly pages: Page[] = [];
  private cutPages = 0;
  private head: Uint8Array | undefined;
  private checkpoint: Uint8Array | undefined;

  get(key: string): Row | undefined {
    return this.recent.get(key) ?? this.packed.get(key);
  }

  /** With the row that it points at, unless it has been packed. */
  load(key: string): Row | undefined {
    const row = this.recent.get(key);
    if (!row?.target) return row ?? this.packed.get(key);
    const next = this.get(row.target);
    return { version: row.version, value: row.value, args: undefined, next: next && { key: row.target, row: next } };
  }

  commit(commit: Commit): boolean {
    const { writes } = commit;
    for (const write of writes) {
      const stored = this.get(write.key);
      if (write.version !== (stored?.version ?? 0) + 1) return false;
      if (write.argsUntil > 0) write.args ??= stored?.args;
    }
    const { lines, head } = commit.link(CHAIN, this.head);
    this.append(lines, commit.at);
    if (this.head) this.head.set(head);
    else this.head = head.slice();
    for (const write of writes) this.recent.set(write.key, write);
    if (--this.commitsUntilPacking < 0) this.pack(0);
    return true;
  }

  private pack(now: number): void {
    const rows = this.recent;
    this.recent = new Map();
    for (const row of rows.values()) {
      if (row.argsUntil <= now) row.args = undefined;
      if (row.args || (row.list && row.keepUntil > now)) this.recent.set(row.key, row);
      else this.packed.add(row);
    }
    this.commitsUntilPacking = PACK_EVERY + this.recent.size;
  }

  private append(lines: Uint8Array, at: number): void {
    let page = this.pages[this.pages.length - 1];
    if (!page || page.used + lines.length > page.bytes.length) {
      page = { bytes: new Uint8Array(Math.max(PAGE_BYTES, lines.length)), used: 0, latest: at };
      this.pages.push(page);
    }
    page.bytes.set(lines, page.used);
    page.used += lines.length;
    page.latest = Math.max(page.latest, at);
  }

  *entries(): Iterable<string> {
    for (const page of this.pages.map((page) => ({ ...page }))) yield* entriesOf(page);
  }

  /** A cursor counts the pages before it, and the entries of its own page. */
  search({ contains, limit, scan, cursor }: Search): Found {
    const entries: string[] = [];
    let [page = 0, before] = cursor?.split(".").map(Number) ?? [this.cutPages + this.pages.length - 1];
    for (let seen = 0; this.pages[page - this.cutPages]; page--, before = undefined) {
      const lines = entriesOf(this.pages[page - this.cutPages] as Page).slice(0, before);
      for (let line = lines.pop(); line !== undefined; line = lines.pop()) {
        if (entries.length === limit || seen++ === scan) return { entries, cursor: `${page}.${lines.length + 1}` };
        if (line.toLowerCase().includes(contains)) entries.push(line);
      }
    }
    return { entries, cursor: undefined };
  }

  chains(): Chain[] {
    return this.head ? [{ name: CHAIN, head: this.head.slice(), checkpoint: this.checkpoint }] : [];
  }

  prune(now: number, cut: AuditCut | undefined): boolean {
    this.pack(now);
    this.packed.prune(now);
    const firstKept = this.pages.findIndex((page) => !cut || page.latest > cut.committedBy);
    const count = firstKept < 0 ? this.pages.length : firstKept;
    const last = this.pages[count - 1];
    const checkpoint = last && cut?.checkpoint(entriesOf(last).at(-1) ?? "");
    if (checkpoint) {
      this.checkpoint = checkpoint;
      this.cutPages += this.pages.splice(0, count).length;
    }
    return false;
  }
}

/** Keeps everything in this process, and loses it at exit. */
export function memoryStore(): Store {
  const memory = new Memory();
  return {
    volatile: true,
    load: (keys) => keys.map((key) => memory.load(key)),
    commit: (commit) => memory.commit(commit),
    list: (list) => [...memory.recent.values()].filter((row) => row.list === list).map((row) => row.key),
    entries: () => memory.entries(),
    recent: (search) => memory.search(search),
    chains: () => memory.chains(),
    prune: (now, cut) => memory.prune(now, cut),
    close() {},
  };
}
