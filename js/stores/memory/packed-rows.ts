import type { Row, Write } from "../store.js";

const PAGE_BYTES = 64 << 10;
/** About twice as many as it has rows. */
const SLOTS_PER_PAGE = 512;

/** Where each part of a packed row begins. The value follows the key. */
enum At {
  KeepUntil = 0,
  Older = 8,
  Hash = 16,
  Version = 20,
  Size = 24,
  KeyLength = 28,
  Key = 29,
}

interface Page {
  bytes: Uint8Array;
  view: DataView;
  used: number;
  keepUntil: number;
  /** Its rows that were due by this time are gone, also if the clock steps back. */
  prunedAt: number;
}

/** Past its shard, a key is random already. */
function hashOf(key: string): number {
  let hash = 0;
  for (let index = 2; index < 10; index++) hash = (hash * 37 + key.charCodeAt(index)) & 0x1fff_ffff;
  return hash;
}

/**
 * Rows that have ended, packed into pages of bytes. As objects, a day's worth of them would cost the
 * garbage collector more than the gate spends on deciding.
 */
export class PackedRows {
  /** By hash, the place of the newest row, which names the next older one. */
  private newest = new Float64Array(SLOTS_PER_PAGE);
  private readonly pages: Page[] = [];
  /** No row is at place 0, as if its page had been dropped. */
  private droppedPages = 1;

  add({ key, version, value, keepUntil }: Write): void {
    const { pages } = this;
    const size = At.Key + key.length + value.length;
    let page = pages[pages.length - 1];
    if (!page || page.used + size > PAGE_BYTES || keepUntil <= page.prunedAt) {
      const bytes = new Uint8Array(Math.max(PAGE_BYTES, size));
      page = { bytes, view: new DataView(bytes.buffer), used: 0, keepUntil, prunedAt: 0 };
      if (pages.push(page) * SLOTS_PER_PAGE > this.newest.length) this.grow();
    }
    const { bytes, view, used: at } = page;
    view.setFloat64(at + At.KeepUntil, keepUntil);
    view.setInt32(at + At.Hash, hashOf(key));
    view.setInt32(at + At.Version, version);
    view.setInt32(at + At.Size, size);
    bytes[at + At.KeyLength] = key.length;
    for (let index = 0; index < key.length; index++) bytes[at + At.Key + index] = key.charCodeAt(index);
    bytes.set(value, at + At.Key + key.length);
    this.link(view, pages.length - 1, at);
    page.used += size;
    page.keepUntil = Math.max(page.keepUntil, keepUntil);
  }

  private link(view: DataView, page: number, at: number): void {
    const slot = view.getInt32(at + At.Hash) & (this.newest.length - 1);
    view.setFloat64(at + At.Older, this.newest[slot] as number);
    this.newest[slot] = (this.droppedPages + page) * PAGE_BYTES + at;
  }

  private grow(): void {
    this.newest = new Float64Array(4 * this.newest.length);
    for (const [index, { view, used }] of this.pages.entries())
      for (let at = 0; at < used; at += view.getInt32(at + At.Size)) this.link(view, index, at);
  }

  /** The newest row that was added under `key`. */
  get(key: string): Row | undefined {
    const hash = hashOf(key);
    for (
      let place = this.newest[hash & (this.newest.length - 1)] as number;
      place >= this.droppedPages * PAGE_BYTES;
    ) {
      const index = Math.floor(place / PAGE_BYTES);
      const { bytes, view, prunedAt } = this.pages[index - this.droppedPages] as Page;
      const at = place - index * PAGE_BYTES;
      let same = view.getInt32(at + At.Hash) === hash && bytes[at + At.KeyLength] === key.length ? 0 : -1;
      while (same >= 0 && same < key.length) same = bytes[at + At.Key + same] === key.charCodeAt(same) ? same + 1 : -1;
      if (same >= 0) {
        if (view.getFloat64(at + At.KeepUntil) <= prunedAt) return undefined;
        const value = bytes.subarray(at + At.Key + key.length, at + view.getInt32(at + At.Size));
        return { version: view.getInt32(at + At.Version), value, args: undefined };
      }
      place = view.getFloat64(at + At.Older);
    }
    return undefined;
  }

  /** Only from the oldest page on, so that no row loses its way to an older one. */
  prune(now: number): void {
    for (const page of this.pages) page.prunedAt = Math.max(page.prunedAt, now);
    const firstKept = this.pages.findIndex((page) => page.keepUntil > now);
    this.droppedPages += this.pages.splice(0, firstKept < 0 ? this.pages.length : firstKept).length;
  }
}
