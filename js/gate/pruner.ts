import type { Store } from "../stores/store.js";
import type { Core } from "../wasm/core.js";
import { Operation } from "../wasm/frame.js";

/** So a row outstays its window by this fraction at most. */
const PRUNES_PER_WINDOW = 24;
const NEVER = Number.NEGATIVE_INFINITY;

/** Has the store drop what is due, in the course of the gate's own calls. */
export class Pruner {
  private prunedAt = NEVER;
  private background: Promise<void> | undefined;

  constructor(
    private readonly core: Core,
    private readonly store: Store,
  ) {}

  /** Gives a promise if the call has to wait for it. */
  whenDue(now: number): Promise<void> | undefined {
    if (Math.abs(now - this.prunedAt) < this.core.rememberMs / PRUNES_PER_WINDOW) return undefined;
    if (!this.store.remote) return this.prune(now);
    // A store that fails here also fails the call, which reports it.
    this.background ??= this.prune(now)
      .catch(() => {})
      .finally(() => {
        this.background = undefined;
      });
    return undefined;
  }

  async stop(): Promise<void> {
    await this.background;
  }

  private async prune(now: number): Promise<void> {
    this.prunedAt = now;
    const { core, store } = this;
    const committedBy = now - (core.keepAuditMs ?? (store.volatile ? core.rememberMs : Number.POSITIVE_INFINITY));
    const checkpoint = (entry: string) => {
      const mark = core.call(Operation.Checkpoint, core.begin().put(entry).putNumber(committedBy)).bytes();
      return mark.length > 0 ? mark.slice() : undefined;
    };
    if (await store.prune(now, committedBy >= 0 ? { committedBy, checkpoint } : undefined)) this.prunedAt = NEVER;
  }
}
