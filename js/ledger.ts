import type { Answer } from "./core/answers.js";
import type { Core } from "./core/core.js";
import { Operation } from "./core/frame.js";
import { ARGS_VERSION, seal, sealArgs, unseal } from "./core/seal.js";
import {
  argsOfCall,
  type Call,
  type Change,
  follows,
  keep,
  type LoadedRow,
  type Need,
  relink,
  requestNamedBy,
  step,
} from "./core/steps.js";
import { GateError, misuse, storeFailed } from "./errors.js";
import type { Awaitable, Commit, Row, Store } from "./stores/store.js";

/** Each conflict means that another writer got ahead, so only a broken store comes near this. */
const MOST_CONFLICTS = 10_000;
/** So a row outstays its window by this fraction at most. */
const PRUNES_PER_WINDOW = 24;
const LATEST_TIME = 1e14;
const EMPTY = new Uint8Array(0);

export interface Committed {
  answer: Answer;
  /** The place of the last audit entry. */
  chain: string;
  seq: number;
}

/** For what a store or a tool gives, which may be another library's promise. */
export function isThenable<T>(value: Awaitable<T>): value is Promise<T> {
  return typeof value === "object" && !Array.isArray(value) && typeof (value as Promise<T> | null)?.then === "function";
}

/** Runs calls of the core against the store: load what it asks for, commit what it decides. */
export class Ledger {
  /** Entries that can wait, and go along with the next commit. */
  private deferred: Uint8Array[] = [];
  private prunedAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly core: Core,
    readonly store: Store,
    private readonly clock: () => number,
  ) {}

  now(): number {
    const now = this.clock();
    if (typeof now === "number" && now >= 0 && now < LATEST_TIME) return Math.floor(now);
    throw misuse("clock must give Unix time in milliseconds, as Date.now does");
  }

  /** Gives a promise only if the store does, so that with an embedded store no other call comes between. */
  transact(call: Call): Awaitable<Committed> {
    try {
      const now = this.now();
      const due =
        call.operation !== Operation.Review &&
        Math.abs(now - this.prunedAt) >= this.core.rememberMs / PRUNES_PER_WINDOW;
      const committed = due ? this.prune(now).then(() => this.attempt(call, [], 0)) : this.attempt(call, [], 0, now);
      return committed instanceof Promise ? committed.catch((error) => Promise.reject(storeFailed(error))) : committed;
    } catch (error) {
      throw storeFailed(error);
    }
  }

  private attempt(call: Call, known: LoadedRow[], conflicts: number, now = this.now()): Awaitable<Committed> {
    let rows = known;
    const id = rows.length === 0 ? requestNamedBy(call) : undefined;
    let next = id === undefined ? step(this.core, call, rows, now) : { keys: [id], withArgs: false, named: true };
    while (next.keys !== undefined) {
      const need = next;
      const loaded = this.store.load(need.keys, need.withArgs);
      if (isThenable(loaded))
        return Promise.resolve(loaded).then((found) => this.attempt(call, this.addRows(rows, need, found), conflicts));
      rows = this.addRows(rows, need, loaded);
      next = step(this.core, call, rows, now);
    }
    const committed: Committed = { answer: next.answer, chain: "", seq: 0 };
    const stored = next.log.lines.length === 0 || this.commit(call, next, now, committed);
    if (stored === true) return committed;
    return Promise.resolve(stored).then((ok) => (ok === true ? committed : this.retry(call, conflicts + 1)));
  }

  private retry(call: Call, conflicts: number): Awaitable<Committed> {
    if (conflicts > MOST_CONFLICTS)
      throw new GateError("store_failed", `the store refused ${MOST_CONFLICTS} commits in a row`);
    // A result's row has been pruned or has moved on, which leaves only its entry to write.
    if (call.operation === Operation.Finish) call.ticket.version = 0;
    return this.attempt(call, [], conflicts);
  }

  private addRows(rows: LoadedRow[], { keys, withArgs, named }: Need, loaded: (Row | undefined)[]): LoadedRow[] {
    const added = keys.map((key, index) => {
      const row = loaded[index];
      const version = row?.version ?? 0;
      const args = withArgs ? this.opened(key, ARGS_VERSION, row?.args) : undefined;
      return { key, version, value: this.opened(key, version, row?.value), args, named };
    });
    return rows.length === 0 ? added : rows.concat(added);
  }

  private opened(key: string, version: number, stored: Uint8Array | undefined): Uint8Array {
    if (!stored) return EMPTY;
    return this.store.volatile ? stored : unseal(this.core, key, version, stored);
  }

  /** Fills in the place of `committed`. */
  private commit(call: Call, change: Change, at: number, committed: Committed): Awaitable<boolean> {
    const { core, store } = this;
    const { writes } = change;
    const args = argsOfCall(call);
    // The log is copied out unless the store takes it before the core is called again.
    const lent = store.volatile && this.deferred.length === 0 && (!args || core.begin().held === args);
    let log = lent ? change.log : keep(change.log);
    for (const write of writes) {
      if (!args || write.version > 1 || write.argsUntil === 0) continue;
      write.args = store.volatile ? core.beginWith(args).heldTape() : sealArgs(core, write.key, args);
    }
    if (!store.volatile) for (const write of writes) write.value = seal(core, write.key, write.version, write.value);
    const carried = this.deferred.length > 0 ? this.deferred.splice(0) : undefined;
    const link: Commit["link"] = (chain, head) => {
      const placed = !carried && follows(log, head) ? log : relink(core, chain, head, [...(carried ?? []), log.lines]);
      committed.chain = chain;
      committed.seq = placed.seq;
      return placed;
    };
    const stored = carried ? this.carry({ writes, at, link }, carried) : store.commit({ writes, at, link });
    if (lent && committed.seq === 0) log = keep(log);
    return stored;
  }

  /** Commits with deferred entries on board, which wait for the next commit if this one fails. */
  private async carry(commit: Commit, carried: Uint8Array[]): Promise<boolean> {
    let stored = false;
    try {
      stored = await this.store.commit(commit);
      return stored;
    } finally {
      if (!stored) this.deferred = carried.concat(this.deferred);
    }
  }

  /** Decides a call that needs and writes no row, and leaves its entries for a later commit. */
  defer(call: Call): void {
    const change = step(this.core, call, [], this.now());
    if (change.keys === undefined) this.deferred.push(change.log.lines.slice());
  }

  async writeDeferred(): Promise<void> {
    if (this.deferred.length === 0) return;
    const [at, carried] = [this.now(), this.deferred.splice(0)];
    const link: Commit["link"] = (chain, head) => relink(this.core, chain, head, carried);
    if (!(await this.carry({ writes: [], at, link }, carried))) throw new Error("it refused audit entries");
  }

  private async prune(now: number): Promise<void> {
    this.prunedAt = now;
    const { core, store } = this;
    const committedBy = now - (core.keepAuditMs ?? (store.volatile ? core.rememberMs : Number.POSITIVE_INFINITY));
    const checkpoint = (entry: string) => {
      const mark = core.call(Operation.Checkpoint, core.begin().put(entry).putNumber(committedBy)).bytes();
      return mark.length > 0 ? mark.slice() : undefined;
    };
    const more = await store.prune(now, committedBy >= 0 ? { committedBy, checkpoint } : undefined);
    if (more) this.prunedAt = Number.NEGATIVE_INFINITY;
  }
}
