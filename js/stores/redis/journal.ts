// Redis acknowledges a write before it is on disk or on a replica. So a store keeps its latest commits to each shard,
// and puts back those that a restart or a failover has lost.

import type { Commit, Write } from "../store.js";

const KEPT_COMMITS = 1000;
const COMMITS_AT_ONCE = 200;

interface Kept {
  /** That of its last entry in the shard's stream. */
  id: number;
  at: number;
  lines: Uint8Array[];
  writes: Write[];
  relink: NonNullable<Commit["relink"]>;
}

interface Shard {
  /** How many of these entries, which are in the order of their commits, it has not lost. It may set `isDoubted`. */
  survivors(ids: number[]): Promise<number>;
  /** Once for each `id`, appends the entries and writes each row that is behind. Gives the new id. */
  restore(id: number, commit: Commit): Promise<number>;
}

/** Joins commits into a few, since each is a round trip. */
function batches(lost: Kept[]): Kept[] {
  // A row that points at a request which stays lost must not hide the one before it.
  const keys = new Set(lost.flatMap(({ writes }) => writes.map(({ key }) => key)));
  const isWhole = ({ target, version }: Write) => !target || version === 1 || keys.has(target);
  const joined: Kept[] = [];
  for (const commit of lost) {
    const hasRoom = (joined.at(-1)?.lines.length ?? COMMITS_AT_ONCE) < COMMITS_AT_ONCE;
    const { lines = [], writes = [] } = (hasRoom && joined.pop()) || {};
    joined.push({ ...commit, lines: lines.concat(commit.lines), writes: writes.concat(commit.writes.filter(isWhole)) });
  }
  return joined;
}

export class Journal {
  private kept: Kept[] = [];
  private readonly lost: Kept[] = [];
  /** The shard is in a new epoch, and has not been asked what it lost. */
  isDoubted = false;
  private checking: Promise<void> | undefined;

  constructor(private readonly shard: Shard) {}

  add(id: number, { at, writes, relink }: Commit, lines: Uint8Array): void {
    if (!relink) return;
    // An open request is not put back, since another gate may have spent it. Nor is what counts it as pending.
    const hasOpen = writes.some(({ argsUntil }) => argsUntil > 0);
    this.kept.push({ id, at, lines: [lines], writes: writes.filter(({ target }) => target || !hasOpen), relink });
    if (this.kept.length > KEPT_COMMITS + COMMITS_AT_ONCE) this.kept.splice(0, COMMITS_AT_ONCE);
  }

  /** A new commit must then wait, since it may rest on rows that have yet to be put back. */
  get isBehind(): boolean {
    return this.isDoubted || this.lost.length > 0 || this.checking !== undefined;
  }

  check(): Promise<void> {
    this.checking ??= this.findLost()
      .then(() => this.putBack())
      .finally(() => {
        this.checking = undefined;
      });
    return this.checking;
  }

  private async findLost(): Promise<void> {
    const own = [...this.kept];
    const survivors = own.length > 0 ? await this.shard.survivors(own.map(({ id }) => id)) : 0;
    const gone = new Set(own.slice(survivors));
    this.kept = this.kept.filter((commit) => !gone.has(commit));
    // Within one epoch, what is gone was deleted on purpose.
    if (this.isDoubted) this.lost.unshift(...batches([...gone]));
    this.isDoubted = false;
  }

  private async putBack(): Promise<void> {
    for (let batch = this.lost[0]; batch; batch = this.lost[0]) {
      const { id, at, lines, writes, relink } = batch;
      const link: Commit["link"] = (chain, head) => relink(chain, head, lines);
      this.kept.push({ ...batch, id: await this.shard.restore(id, { writes, at, link }) });
      this.lost.shift();
    }
  }
}
