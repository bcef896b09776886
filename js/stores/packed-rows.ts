import type { Row, Write } from "./store.js";

const PAGE_BYTES = 64 << 10;
const NOWHERE = -1;

/** Where each part of a packed row begins. The value follows the key. */
enum At {
  KeepUntil = 0,
  Older = 8,
  Version = 16,
  Length = 20,
  KeyLength = 24,
  Key = 25,
}

interface Page {
  bytes: Uint8Array;
  view: DataView;
  used: number;
  keepUntil: number;
  /** Its rows that were due by this time are gone, also if the clock steps back. */
  prunedAt: number;
  hashes: number[];
}

/** Past its shard, a key is random already. */
function hashOf(key: string): number {
  let hash = 0;
  for (let index = 2; index < 12; index++) hash = (hash * 33 + key.charCodeAt(index)) & 0x3fff_ffff;
  return hash;
}

/**
 * Rows that have ended, packed into pages of bytes. As objects, a day's worth of them would cost the
 * garbage collector more than the gate spends on deciding.
 */
export class PackedRows {
  /** The place of the newest row with each hash. That row names the next older one. */
  private readonly newest = new Map<number, number>();
  private readonly pages: Page[] = [];
  private droppedPages = 0;

  add({ key, version, value, keepUntil }: Write): void {
    const size = At.Key + key.length + value.length;
    let page = this.pages[this.pages.length - 1];
    if (!page || page.used + size > PAGE_BYTES || keepUntil <= page.prunedAt) {
      const bytes = new Uint8Array(Math.max(PAGE_BYTES, size));
      page = { bytes, view: new DataView(bytes.buffer), used: 0, keepUntil, prunedAt: 0, hashes: [] };
      this.pages.push(page);
    }
    const { bytes, view, used: at } = page;
    const hash = hashOf(key);
    view.setFloat64(at + At.KeepUntil, keepUntil);
    view.setFloat64(at + At.Older, this.newest.get(hash) ?? NOWHERE);
    view.setInt32(at + At.Version, version);
    view.setInt32(at + At.Length, value.length);
    bytes[at + At.KeyLength] = key.length;
    for (let index = 0; index < key.length; index++) bytes[at + At.Key + index] = key.charCodeAt(index);
    bytes.set(value, at + At.Key + key.length);
    this.newest.set(hash, (this.droppedPages + this.pages.length - 1) * PAGE_BYTES + at);
    page.used += size;
    page.keepUntil = Math.max(page.keepUntil, keepUntil);
    page.hashes.push(hash);
  }

  /** The newest row that was added under `key`. */
  get(key: string): Row | undefined {
    for (let place = this.newest.get(hashOf(key)) ?? NOWHERE; place !== NOWHERE; ) {
      const page = this.pages[Math.floor(place / PAGE_BYTES) - this.droppedPages];
      if (!page) return undefined;
      const { bytes, view } = page;
      const at = place % PAGE_BYTES;
      const valueAt = at + At.Key + key.length;
      let same = bytes[at + At.KeyLength] === key.length ? 0 : -1;
      while (same >= 0 && same < key.length) same = bytes[at + At.Key + same] === key.charCodeAt(same) ? same + 1 : -1;
      if (same >= 0) {
        if (view.getFloat64(at + At.KeepUntil) <= page.prunedAt) return undefined;
        const value = bytes.subarray(valueAt, valueAt + view.getInt32(at + At.Length));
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
    const dropped = this.pages.splice(0, firstKept < 0 ? this.pages.length : firstKept);
    this.droppedPages += dropped.length;
    for (const hash of dropped.flatMap((page) => page.hashes)) {
      if ((this.newest.get(hash) ?? NOWHERE) < this.droppedPages * PAGE_BYTES) this.newest.delete(hash);
    }
  }
}
