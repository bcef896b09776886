// When a store looks for lost commits, and how long new ones wait for that.

import { setTimeout as sleep } from "node:timers/promises";
import type { Journal } from "./redis-journal.js";
import type { RedisClient } from "./redis-shards.js";
import { Epochs } from "./remote.js";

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
    this.connectedAt = performance.now();
    this.checkSoon(MOST_CHECKS);
  }

  see(shard: number, epoch: Buffer): void {
    if (!this.epochs.see(String(epoch), shard)) return;
    (this.journals[shard] as Journal).isDoubted = true;
    this.resumesAt = this.connectedAt + OTHERS_RECONNECT_MS;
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

  /** Gives a promise if a change of rows has to wait for the other gates. */
  pause(): Promise<void> | undefined {
    const left = this.resumesAt - performance.now();
    return left > 0 ? sleep(left) : undefined;
  }
}
