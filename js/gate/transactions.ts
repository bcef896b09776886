import type { Answer, Call, Effect, StoreReply, StoreRequest } from "../../generated/protocol.js";
import { describe, GateError } from "../errors.js";
import type { Store } from "../stores/store.js";
import type { Core } from "../wasm/core.js";
import type { Clock } from "./clock.js";

/** An answer that is not an error, since those are thrown. */
export type Success = Exclude<Answer, { status: "error" }>;

interface Caller {
  resolve(answer: Success): void;
  reject(error: unknown): void;
}

async function perform(store: Store, request: StoreRequest): Promise<StoreReply> {
  switch (request.method) {
    case "load":
      return { rows: await store.load(request.keys, request.withArgs) };
    case "commit":
      return await store.commit(request.commit);
    case "recent":
      return { found: (await store.recent(request.search)).entries };
    case "prune":
      return { pruned: await store.prune(request.dueBy) };
    case "oldest":
      return { oldest: await store.oldest(request.page) };
    case "cut":
      await store.cut(request.shard, request.cuts);
      return "stored";
  }
}

/** Gives calls to the core, and performs on the store what it asks for. The commit loop itself is in `src/engine/`. */
export class Transactions {
  private readonly callers = new Map<number, Caller>();
  private lastId = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly core: Core,
    readonly store: Store,
    readonly clock: Clock,
  ) {
    core.onTrap = (error) => {
      for (const caller of this.callers.values()) caller.reject(error);
      this.callers.clear();
    };
  }

  /** `tape`: the arguments that go with the call. `isResult`: it has to reach the core even if the clock fails. */
  async call(call: Call, tape?: Uint8Array, isResult = false): Promise<Success> {
    if (!isResult && this.clock.isStale) await this.clock.synchronize();
    this.lastId = (this.lastId + 1) | 0;
    const id = this.lastId >>> 0;
    const effects = this.core.call(id, call, tape, isResult ? this.clock.latest() : this.clock.now());
    return new Promise((resolve, reject) => {
      this.callers.set(id, { resolve, reject });
      this.act(effects, undefined);
    });
  }

  /** Stores every result that is waiting. */
  async flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.call("flush", undefined, true);
  }

  /** `cause`: what the store has just thrown. */
  private act(effects: Effect[], cause: unknown): void {
    for (const effect of effects) {
      if (effect.kind === "store") void this.serve(effect.id, effect.request);
      else if (effect.kind === "answer") this.answer(effect.call, effect.answer, cause);
      else if (effect.kind === "wakeLater") {
        setTimeout(() => this.call("wake", undefined, true).catch(() => {}), effect.milliseconds).unref?.();
      } else {
        // If it fails, the core asks for another.
        this.timer ??= setTimeout(() => this.flush().catch(() => {}), effect.milliseconds);
        if (effect.isRetry) this.timer.unref?.();
      }
    }
    if (this.callers.size === 0) this.core.shrink();
  }

  private answer(id: number, answer: Answer, cause: unknown): void {
    const caller = this.callers.get(id);
    this.callers.delete(id);
    if (answer.status !== "error") caller?.resolve(answer);
    else caller?.reject(cause instanceof GateError ? cause : new GateError(answer.code, answer.message, { cause }));
  }

  private async serve(id: number, request: StoreRequest): Promise<void> {
    const { core } = this;
    const { instance } = core;
    let reply: StoreReply;
    let cause: unknown;
    try {
      reply = await perform(this.store, request);
    } catch (error) {
      cause = error;
      reply = { failed: describe(error) };
      // A client that is offline fails at once. A caller that retries in a loop would never let it reconnect.
      await new Promise((resolve) => setTimeout(resolve));
    }
    try {
      if (core.instance === instance) this.act(core.reply(id, reply, this.clock.latest()), cause);
    } catch {
      // The core has trapped, and every caller has been told.
    }
  }
}
