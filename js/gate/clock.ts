import { misuse } from "../errors.js";
import type { Store } from "../stores/store.js";
import type { GateOptions } from "../types.js";

const LATEST_TIME = 1e14;
const SAMPLE_LASTS_MS = 10_000;
/** A new sample that is less than this behind the last reading is only noise. */
const JITTER_MS = 1000;

/** The gate's time: the caller's clock, or that of the store's server, carried forward between samples. */
export class Clock {
  private readonly read: () => number;
  private readonly store: Store | undefined;
  private sample = { time: Number.NaN, uptime: Number.NaN, local: Number.NaN };
  private latest = 0;

  constructor(clock: GateOptions["clock"], store: Store) {
    this.store = clock === "store" && store.time ? store : undefined;
    this.read = this.store ? () => this.estimate() : typeof clock === "function" ? clock : () => Date.now();
  }

  private estimate(): number {
    const now = this.sample.time + performance.now() - this.sample.uptime;
    if (now > this.latest || now < this.latest - JITTER_MS) this.latest = now;
    return this.latest;
  }

  /** Gives a promise if the store has to be asked. */
  synchronize(): Promise<void> | undefined {
    if (!this.store) return undefined;
    const { uptime, local } = this.sample;
    // Uptime stands still while a machine sleeps, and the local clock does not.
    if (Math.max(performance.now() - uptime, Math.abs(Date.now() - local)) < SAMPLE_LASTS_MS) return undefined;
    return this.store.time?.().then((time) => {
      this.sample = { time, uptime: performance.now(), local: Date.now() };
    });
  }

  now(): number {
    const now = this.read();
    if (typeof now === "number" && now >= 0 && now < LATEST_TIME) return Math.floor(now);
    throw misuse("clock must give Unix time in milliseconds, as Date.now does");
  }
}
