import { GateError } from "../errors.js";

/** Counts the calls that are under way, so that closing can wait for them. */
export class Activity {
  private active = 0;
  private idle: Promise<void> | undefined;
  private onIdle: (() => void) | undefined;

  enter(): void {
    if (this.idle) throw new GateError("closed", "the gate is closed");
    this.active++;
  }

  leave(): void {
    if (--this.active === 0) this.onIdle?.();
  }

  /** Adds work to a call that is under way. */
  extend(work: Promise<void>): void {
    this.active++;
    work.finally(() => this.leave());
  }

  close(): Promise<void> {
    this.idle ??= new Promise((resolve) => {
      this.onIdle = resolve;
      if (this.active === 0) resolve();
    });
    return this.idle;
  }
}
