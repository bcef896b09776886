import { GateError, misuse, onStore } from "./errors.js";
import type { Ledger } from "./ledger.js";
import type { ApprovalRequest, Ask, Decision, Gate } from "./types.js";

/** How often a wait looks for a decision made in another process. */
const POLL_MS = 100;

type Decider = Pick<Gate, "approve" | "reject">;

/** Applies what `ask` returned. */
async function apply(gate: Decider, id: string, digest: string, returned: unknown): Promise<void> {
  // `ask: (request) => emitter.emit(...)` returns true, which must not approve.
  if (typeof returned === "boolean") throw misuse("ask must return { approved, by } or nothing, not a boolean");
  const { approved, by, reason } = Object(returned) as Decision;
  if (typeof approved !== "boolean") return;
  try {
    await (approved ? gate.approve(id, { by, digest }) : gate.reject(id, { by, reason }));
  } catch (error) {
    // Someone else decided first, or time ran out. The request itself tells which.
    if (!(error instanceof GateError && ["not_pending", "expired", "unknown_request"].includes(error.code)))
      throw error;
  }
}

/** The calls of `run` that are waiting for an approver. */
export class Waits {
  private readonly wakers = new Set<{ id: string; wake(): void }>();
  private closed = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly gate: Decider,
  ) {}

  wake(id: string): void {
    if (this.wakers.size === 0) return;
    for (const waker of this.wakers) if (waker.id === id) waker.wake();
  }

  close(): void {
    this.closed = true;
    for (const waker of this.wakers) waker.wake();
  }

  /** Asks, and resolves once the request has moved on from `version` or its time is up. */
  async forDecision(
    request: ApprovalRequest,
    version: number,
    ask: Ask,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const { id, digest, expiresAt } = request;
    const over = new AbortController();
    const waker = { id, wake() {} };
    let failure: { error: unknown } | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.wakers.add(waker);
    signal?.addEventListener("abort", () => waker.wake(), { signal: over.signal });
    try {
      (async () => apply(this.gate, id, digest, await ask(request, { signal: over.signal })))().catch((error) => {
        failure = { error };
        waker.wake();
      });
      for (;;) {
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
        clearTimeout(timer);
      }
    } finally {
      clearTimeout(timer);
      this.wakers.delete(waker);
      over.abort();
    }
  }
}
