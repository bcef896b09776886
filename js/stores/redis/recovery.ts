// When a store looks for lost commits, and how long new ones wait for that.

import { Epochs } from "../remote.js";
import type { Commit } from "../store.js";
import type { Journal } from "./journal.js";
import type { RedisClient } from "./shards.js";

/** A server that has just started refuses commands while it loads its data. */
const MOST_CHECKS = 60;
const CHECK_AGAIN_MS = 1000;
/** After a restart, other gates get this long to put back what they wrote. By default a client tries every 2.2 s. */
const OTHERS_RECONNECT_MS = 2500;

/** One listener serves all the stores of a client, and keeps none alive. */
const watchers = new WeakMap<RedisClient, Set<WeakRef<Recovery>>>();
const collected = new FinalizationRegistry<() => void>((forget) => forget());

function watchersOf(client: RedisClient): Set<WeakRef<Recovery>> {
  const known = watchers.get(client);
  if (known) return known;
  const own = new Set<WeakRef<Recovery>>();
  const tell = () => [...own].map((watcher) => watcher.deref()?.reconnected());
  for (const event of ["ready", "node-ready"] as const) client.on(event, tell);
  watchers.set(client, own);
  return own;
}

export class Recovery {
  readonly epochs = new Epochs();
  private readonly heardOf = new Set<string>();
  private connectedAt = Number.NEGATIVE_INFINITY;
  private resumesAt = 0;

  constructor(
    client: RedisClient,
    private readonly journals: Journal[],
  ) {
    const [all, own] = [watchersOf(client), new WeakRef(this)];
    collected.register(this, all.delete.bind(all.add(own), own));
  }

  /** Even an idle gate puts back what was lost, before another one acts without it. */
  reconnected(): void {
    if (this.heardOf.size > 0) this.connectedAt = performance.now();
    this.checkSoon(MOST_CHECKS);
  }

  see(shard: number, epoch: Buffer): void {
    const name = String(epoch);
    // Also for a shard that this store has not used before.
    if (!this.heardOf.has(name)) this.resumesAt = this.connectedAt + OTHERS_RECONNECT_MS;
    this.heardOf.add(name);
    if (!this.epochs.see(name, shard)) return;
    (this.journals[shard] as Journal).isDoubted = true;
    this.checkSoon(MOST_CHECKS);
  }

  private checkSoon(tries: number): void {
    const again = () => tries > 1 && setTimeout(() => this.checkSoon(tries - 1), CHECK_AGAIN_MS).unref();
    Promise.all(this.journals.map((journal) => journal.check())).catch(again);
  }

  /** It fails only for a shard that is known to be behind. */
  async checkAll(): Promise<void> {
    const check = (journal: Journal) => journal.check().catch((error) => journal.isBehind && Promise.reject(error));
    await Promise.all(this.journals.map(check));
  }

  /** For how many milliseconds a commit has yet to wait for the other gates. */
  pauseFor({ writes }: Commit): number {
    return writes.length > 0 ? Math.max(0, this.resumesAt - performance.now()) : 0;
  }
}
