import { GateError, misuse, onStore } from "../errors.js";
import type { ApprovalRequest } from "../outcomes.js";
import type { Ask, Decision, Gate } from "../types.js";
import { isSettled } from "./settled.js";
import type { Transactions } from "./transactions.js";

/** How often a wait looks for a decision made in another process. */
const POLL_MS = 50;

/** Applies what `ask` returned. */
async function apply(gate: Gate, id: string, digest: string, returned: unknown): Promise<void> {
  // `ask: (request) => emitter.emit(...)` returns true, which must not approve.
  if (typeof returned === "boolean") throw misuse("ask must return { approved, by } or nothing, not a boolean");
  const { approved, by, reason, typed, sign } = Object(returned) as Decision;
  if (typeof approved !== "boolean") return;
  try {
    await (approved ? gate.approve(id, { by, digest, typed, sign }) : gate.reject(id, { by, reason }));
  } catch (error) {
    // Someone else decided first, or time ran out. The request itself tells which.
    if (!isSettled(error)) throw error;
  }
}

/** One call of `ask`. It outlasts the votes of other approvers that leave its request pending. */
export interface Question {
  id: string;
  /** Resolves once the request may have moved on from `version`, or its time is up. */
  changed(version: number): Promise<void>;
  end(): void;
}

interface Waiter {
  id: string;
  expiresAt: number;
  /** The version of the request that it has seen. */
  version: number;
  wake(): void;
}

/** The calls of `run` that are waiting for an approver. One look at the store serves them all. */
export class Waits {
  private readonly waiters = new Set<Waiter>();
  private closed = false;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly transactions: Transactions,
    private readonly gate: () => Gate,
  ) {}

  wake(id: string): void {
    if (this.waiters.size === 0) return;
    for (const waiter of this.waiters) if (waiter.id === id) waiter.wake();
  }

  close(): void {
    this.closed = true;
    for (const waiter of this.waiters) waiter.wake();
  }

  private async poll(): Promise<void> {
    const { store, clock } = this.transactions;
    const { timer } = this;
    const waiters = [...this.waiters];
    let isDue = (_: Waiter) => true;
    try {
      const now = clock.now();
      isDue = ({ expiresAt }) => now >= expiresAt;
      const rows = await store.load(
        waiters.map(({ id }) => id),
        false,
      );
      for (const [index, waiter] of waiters.entries()) if (rows[index]?.version !== waiter.version) waiter.wake();
    } catch {
      // A store that is down may be back before the request expires.
    }
    for (const waiter of waiters.filter(isDue)) waiter.wake();
    if (this.timer === timer) this.timer = setTimeout(() => this.poll(), POLL_MS);
  }

  ask(request: ApprovalRequest, ask: Ask, signal: AbortSignal | undefined): Question {
    const { id, digest, expiresAt } = request;
    const gate = this.gate();
    const over = new AbortController();
    const waiter: Waiter = { id, expiresAt, version: 0, wake() {} };
    const sleep = () =>
      new Promise<void>((resolve) => {
        waiter.wake = resolve;
      });
    let failure: { error: unknown } | undefined;
    let woken = sleep();
    this.waiters.add(waiter);
    this.timer ??= setTimeout(() => this.poll(), POLL_MS);
    signal?.addEventListener("abort", () => waiter.wake(), { signal: over.signal });
    (async () => apply(gate, id, digest, await ask(request, { signal: over.signal, gate })))().catch((error) => {
      failure = { error };
      waiter.wake();
    });
    const changed = async (version: number) => {
      waiter.version = version;
      if (!failure && !this.closed && !signal?.aborted) await woken;
      woken = sleep();
      signal?.throwIfAborted();
      if (this.closed) throw new GateError("closed", "the gate was closed while this call waited for approval");
      if (!failure) return;
      // A decision that has come anyway stands.
      const [row] = await onStore(() => this.transactions.store.load([id], false));
      if (row?.version === version) throw failure.error;
    };
    const end = () => {
      this.waiters.delete(waiter);
      over.abort();
      if (this.waiters.size > 0) return;
      clearTimeout(this.timer);
      this.timer = undefined;
    };
    return { id, changed, end };
  }
}
