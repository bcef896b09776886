// What the stores on a server share.

import type { Commit, Linked } from "./store.js";

export const TIMEOUT_MS = 10_000;
/** A chain that nobody has appended to for this long is offered to other writers. */
export const IDLE_MS = 1000;
const MOST_CHAINS_AT_ONCE = 16;
const MOST_TRIES = 20;

/** A server that has stopped answering must not hold a call for ever. */
export function inTime<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`it did not answer within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const guarded = new WeakSet<object>();

/** A driver throws a lost connection at the process unless someone listens. The call that needs it reports it. */
export function surviveErrors(driver: { on(event: "error", listener: () => void): unknown }): void {
  if (!guarded.has(driver)) driver.on("error", () => {});
  guarded.add(driver);
}

export const bufferOf = (bytes: Uint8Array | undefined): Buffer | undefined =>
  bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** A server names its epoch in its replies, and refuses a commit that names another. */
export class Epochs {
  count = 0;
  private readonly names = new Map<number, string>();

  name(shard = 0): string {
    return this.names.get(shard) ?? "";
  }

  /** Says whether it has changed. */
  see(name: string, shard = 0): boolean {
    const isNew = (this.names.get(shard) ?? name) !== name;
    this.names.set(shard, name);
    if (isNew) this.count++;
    return isNew;
  }

  hasOutlived({ epoch = this.count }: Commit): boolean {
    return epoch !== this.count;
  }
}

export interface Lane {
  name: string;
  head: Uint8Array | undefined;
}

/** `moved`: another writer has the chain. `spare` is an idle one, if the server has any. */
export type Appended = { status: "stored" } | { status: "conflict" | "moved"; spare: Lane | undefined };

/**
 * The audit chains that this store appends to, one for each commit under way. A writer keeps its chain while it is
 * busy, so no commit waits on another's head, and there are only about as many chains as writers at the peak.
 */
export class Lanes {
  private readonly free: (Lane & { usedAt: number })[] = [];
  private busy = 0;
  private readonly queue: (() => void)[] = [];

  constructor(private readonly prefix: string) {}

  /** Whether the chain in hand may have been taken, so that a spare saves the next commit a second try. */
  get wantsSpare(): boolean {
    return performance.now() - (this.free.at(-1)?.usedAt ?? Number.NEGATIVE_INFINITY) > IDLE_MS / 2;
  }

  /** With none on the server, the chain in hand is still good, or a new one is. */
  offer(spare: Lane | undefined): void {
    if (spare) this.free.splice(0, this.free.length, { ...spare, usedAt: performance.now() });
    else if (this.free.length === 0) this.free.push({ ...this.fresh(), usedAt: performance.now() });
  }

  private fresh(): Lane {
    const random = Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36));
    return { name: this.prefix + random.join("").slice(0, 10), head: undefined };
  }

  /** `send` gets no lane if none is in hand. It then only checks the versions, and fetches a spare. */
  async append(
    link: (name: string, head: Uint8Array | undefined) => Linked,
    send: (at: { lane: Lane; linked: Linked } | undefined) => Promise<Appended>,
  ): Promise<boolean> {
    if (this.busy < MOST_CHAINS_AT_ONCE) this.busy++;
    else await new Promise<void>((resolve) => this.queue.push(resolve));
    try {
      const { wantsSpare } = this;
      let lane: Lane | undefined = this.free.pop();
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const at = lane && { lane, linked: link(lane.name, lane.head) };
        const answer = await send(at);
        if (answer.status === "moved") {
          // Writers that were offered the same spare must not go on meeting.
          lane = (tries < 2 && answer.spare) || this.fresh();
          continue;
        }
        const head = answer.status === "stored" ? at?.linked.head : lane?.head;
        if (lane) this.free.push({ name: lane.name, head, usedAt: performance.now() });
        if (answer.status === "conflict" && wantsSpare) this.offer(answer.spare);
        return answer.status === "stored";
      }
      throw new Error("it has no audit chain that can be appended to");
    } finally {
      const next = this.queue.shift();
      if (next) next();
      else this.busy--;
    }
  }
}
