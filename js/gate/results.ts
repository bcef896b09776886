import { type GateError, storeFailed } from "../errors.js";
import type { Awaitable } from "../stores/store.js";
import { Operation } from "../wasm/frame.js";
import type { FinishCall, LoadedRow } from "../wasm/steps.js";
import type { Transactions } from "./transactions.js";

const DEFER_MS = 20;
const RETRY_MS = 1000;

/** Stores how executions ended. By then they have run, so a failure here is retried, never thrown. */
export class Results {
  private readonly owed: FinishCall[] = [];
  private timer: ReturnType<typeof setTimeout> | undefined;
  private flushing: Promise<unknown> = Promise.resolve();

  constructor(private readonly transactions: Transactions) {}

  /** Gives the error if the result could not be stored yet. */
  record(ticket: LoadedRow, error: string | undefined): Awaitable<GateError | undefined> {
    const call: FinishCall = { operation: Operation.Finish, ticket, error };
    try {
      // A read's start is already durable, so its result need not cost the caller a second write.
      if (ticket.version === 0 && !this.transactions.store.volatile) {
        this.transactions.defer(call);
        this.flushIn(DEFER_MS);
        return undefined;
      }
      const stored = this.transactions.transact(call);
      return stored instanceof Promise
        ? stored.then(
            () => undefined,
            (cause) => this.owe(call, cause),
          )
        : undefined;
    } catch (cause) {
      return this.owe(call, cause);
    }
  }

  private owe(call: FinishCall, cause: unknown): GateError {
    this.owed.push(call);
    this.flushIn(DEFER_MS);
    return storeFailed(cause);
  }

  private flushIn(delay: number): void {
    this.timer ??= setTimeout(() => this.flush().catch(() => this.flushIn(RETRY_MS)), delay);
    // A store that stays down must not keep the process alive.
    if (delay === RETRY_MS) this.timer.unref?.();
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const flushed = this.flushing.then(async () => {
      for (let call = this.owed[0]; call; call = this.owed[0]) {
        await this.transactions.transact(call);
        this.owed.shift();
      }
      await this.transactions.writeDeferred();
    });
    this.flushing = flushed.catch(() => {});
    return flushed.catch((error) => Promise.reject(storeFailed(error)));
  }
}
