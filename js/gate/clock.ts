import { misuse, onStore } from "../errors.js";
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
  private lastReading = 0;

  constructor(clock: GateOptions["clock"], store: Store) {
    this.store = clock === "store" && store.time ? store : undefined;
    this.read = this.store ? () => this.estimate() : typeof clock === "function" ? clock : () => Date.now();
  }

  private estimate(): number {
    const now = this.sample.time + performance.now() - this.sample.uptime;
    return now > this.lastReading || now < this.lastReading - JITTER_MS ? now : this.lastReading;
  }

  /** Whether the store has to be asked for the time. */
  get isStale(): boolean {
    if (!this.store) return false;
    const { uptime, local } = this.sample;
    // Uptime stands still while a machine sleeps, and the local clock does not.
    return !(Math.max(performance.now() - uptime, Math.abs(Date.now() - local)) < SAMPLE_LASTS_MS);
  }

  async synchronize(): Promise<void> {
    if (!this.isStale) return;
    const time = await onStore(() => this.store?.time?.());
    this.sample = { time: time ?? Number.NaN, uptime: performance.now(), local: Date.now() };
  }

  now(): number {
    const now = this.read();
    if (!(typeof now === "number" && now >= 0 && now < LATEST_TIME))
      throw misuse("clock must give Unix time in milliseconds, as Date.now does");
    this.lastReading = Math.floor(now);
    return this.lastReading;
  }

  /** For a call that is under way, which must end even if the clock has broken since it began. */
  latest(): number {
    try {
      return this.now();
    } catch {
      return this.lastReading;
    }
  }
}
