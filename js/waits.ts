import { GateError, misuse, onStore } from "./errors.js";
import type { Ledger } from "./ledger.js";
import { isSettled } from "./reviews.js";
import type { ApprovalRequest, Ask, Decision, Gate } from "./types.js";

/** How often a wait looks for a decision made in another process. */
const POLL_MS = 100;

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
  /** Resolves once the request has moved on from `version`, or its time is up. */
  changed(version: number): Promise<void>;
  end(): void;
}

/** The calls of `run` that are waiting for an approver. */
export class Waits {
  private readonly wakers = new Set<{ id: string; wake(): void }>();
  private closed = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly gate: () => Gate,
  ) {}

  wake(id: string): void {
    if (this.wakers.size === 0) return;
    for (const waker of this.wakers) if (waker.id === id) waker.wake();
  }

  close(): void {
    this.closed = true;
    for (const waker of this.wakers) waker.wake();
  }

  ask(request: ApprovalRequest, ask: Ask, signal: AbortSignal | undefined): Question {
    const { id, digest, expiresAt } = request;
    const [gate, over] = [this.gate(), new AbortController()];
    const waker = { id, wake() {} };
    let failure: { error: unknown } | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.wakers.add(waker);
    signal?.addEventListener("abort", () => waker.wake(), { signal: over.signal });
    (async () => apply(gate, id, digest, await ask(request, { signal: over.signal, gate })))().catch((error) => {
      failure = { error };
      waker.wake();
    });
    const changed = async (version: number) => {
      for (;;) {
        clearTimeout(timer);
        const woken = new Promise<void>((resolve) => {
          waker.wake = resolve;
          timer = setTimeout(resolve, POLL_MS);
        });
        signal?.throwIfAborted();
        if (this.closed) throw new GateError("closed", "the gate was closed while this call waited for approval");
        const [row] = await onStore(() => this.ledger.store.load([id], false));
        if (row?.version !== version || this.ledger.now() >= expiresAt) return;
        if (failure) throw failure.error;
        await woken;
      }
    };
    const end = () => {
      clearTimeout(timer);
      this.wakers.delete(waker);
      over.abort();
    };
    return { id, changed, end };
  }
}
