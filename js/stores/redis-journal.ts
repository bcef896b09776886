// Redis acknowledges a write before it is on disk or on a replica. So a store keeps its latest commits, and puts
// back those that a restart or a failover has lost.

import type { Commit, Write } from "./store.js";

const KEPT_COMMITS = 4000;
const COMMITS_AT_ONCE = 200;

interface Kept {
  shard: number;
  /** That of its last entry in the shard's stream. */
  id: number;
  at: number;
  lines: Uint8Array;
  writes: Write[];
  relink: NonNullable<Commit["relink"]>;
}

interface Server {
  /** How many of these entries, which are in the order of their commits, the shard has not lost. */
  survivors(shard: number, ids: number[]): Promise<number>;
  /** Appends the entries, and writes each row unless as late a version is stored. */
  restore(shard: number, commit: Commit): Promise<unknown>;
}

export class Journal {
  private kept: Kept[] = [];
  private readonly latest = new Map<number, number>();
  /** By shard, what is known to be lost. */
  private readonly lost = new Map<number, Kept[]>();
  private restoring: Promise<void> | undefined;

  constructor(private readonly server: Server) {}

  /** While the shard has this entry, it has all that the store gave it. */
  witness(shard: number): number {
    return this.latest.get(shard) ?? 0;
  }

  /** Other commits must then wait, since they may rest on rows that have yet to be put back. */
  get isBehind(): boolean {
    return this.lost.size > 0;
  }

  add(shard: number, id: number, { at, writes, relink }: Commit, lines: Uint8Array): void {
    if (!relink) return;
    // An open request is not put back, since another gate may have spent it.
    this.kept.push({ shard, id, at, lines, relink, writes: writes.filter(({ argsUntil }) => argsUntil === 0) });
    this.latest.set(shard, id);
    if (this.kept.length > KEPT_COMMITS + COMMITS_AT_ONCE) this.kept.splice(0, COMMITS_AT_ONCE);
  }

  restore(): Promise<void> {
    this.restoring ??= Promise.allSettled([...this.latest.keys()].map((shard) => this.findLost(shard)))
      .then(() => this.putBack())
      .finally(() => {
        this.restoring = undefined;
      });
    return this.restoring;
  }

  private async findLost(shard: number): Promise<void> {
    const [witness, own] = [this.witness(shard), this.kept.filter((commit) => commit.shard === shard)];
    const ids = own.map(({ id }) => id);
    const lost = new Set(own.splice(await this.server.survivors(shard, ids)));
    if (this.witness(shard) === witness) this.latest.set(shard, own.at(-1)?.id ?? 0);
    if (lost.size === 0) return;
    this.kept = this.kept.filter((commit) => !lost.has(commit));
    // A row that points at a request which stays lost would hide the one before it.
    const keys = new Set([...lost].flatMap(({ writes }) => writes.map(({ key }) => key)));
    for (const commit of lost) commit.writes = commit.writes.filter(({ target }) => !target || keys.has(target));
    this.lost.set(shard, [...lost, ...(this.lost.get(shard) ?? [])]);
  }

  private async putBack(): Promise<void> {
    for (const [shard, lost] of this.lost) {
      while (lost.length > 0) {
        // Like any commit it is sent once, so that no entry can be doubled.
        const batch = lost.splice(0, COMMITS_AT_ONCE);
        const { at, relink } = batch.at(-1) as Kept;
        const [lines, writes] = [batch.map(({ lines }) => lines), batch.flatMap(({ writes }) => writes)];
        await this.server.restore(shard, { writes, at, relink, link: (chain, head) => relink(chain, head, lines) });
      }
      this.lost.delete(shard);
    }
  }
}
