import { GateError, storeFailed } from "../errors.js";
import type { Awaitable, Commit, Guess, Row, Store, Write } from "../stores/store.js";
import type { Answer } from "../wasm/answers.js";
import type { Core } from "../wasm/core.js";
import { Operation } from "../wasm/frame.js";
import { ARGS_VERSION, seal, sealArgs, unseal } from "../wasm/seal.js";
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
} from "../wasm/steps.js";
import type { Clock } from "./clock.js";
import type { Guesses } from "./guesses.js";
import { Pruner } from "./pruner.js";

/** Each conflict means that another writer got ahead, so only a broken store comes near this. */
const MOST_CONFLICTS = 10_000;
const QUEUE_AFTER = 2;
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
export class Transactions {
  /** Entries that can wait, and go along with the next commit. */
  private deferred: Uint8Array[] = [];
  readonly pruner: Pruner;
  private readonly relink: NonNullable<Commit["relink"]>;
  /** By the row that they contend for, the latest of the calls that take turns at it. */
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    readonly core: Core,
    readonly store: Store,
    readonly clock: Clock,
    /** For a remote store. */
    private readonly guesses: Guesses | undefined,
  ) {
    this.pruner = new Pruner(core, store);
    this.relink = (chain, head, lines) => relink(core, chain, head, lines);
  }

  /** Gives a promise only if the store does, so that with an embedded store no other call comes between. */
  transact(call: Call): Awaitable<Committed> {
    try {
      const syncing = this.clock.synchronize();
      const committed = syncing ? syncing.then(() => this.begin(call)) : this.begin(call);
      return committed instanceof Promise ? committed.catch((error) => Promise.reject(storeFailed(error))) : committed;
    } catch (error) {
      throw storeFailed(error);
    }
  }

  private begin(call: Call): Awaitable<Committed> {
    const now = this.clock.now();
    const pruning = call.operation === Operation.Review ? undefined : this.pruner.whenDue(now);
    return pruning ? pruning.then(() => this.attempt(call, [], 0)) : this.attempt(call, [], 0, now);
  }

  private attempt(call: Call, known: LoadedRow[], conflicts: number, now = this.clock.now()): Awaitable<Committed> {
    let rows = known;
    if (rows.length === 0) this.guesses?.begin(call);
    const id = rows.length === 0 ? requestNamedBy(call) : undefined;
    let next = id === undefined ? step(this.core, call, rows, now) : { keys: [id], withArgs: false, named: true };
    while (next.keys !== undefined) {
      const need = next;
      const guessed = conflicts === 0 ? this.guesses?.rows(call, need, now) : undefined;
      if (guessed) rows = rows.concat(guessed);
      else {
        const loaded = this.store.load(need.keys, need.withArgs);
        if (isThenable(loaded))
          return Promise.resolve(loaded).then((found) =>
            this.attempt(call, this.addRows(rows, need, found), conflicts),
          );
        rows = this.addRows(rows, need, loaded);
      }
      next = step(this.core, call, rows, now);
    }
    if (this.guesses) return this.commitRemotely(call, next, rows, conflicts, now);
    const committed: Committed = { answer: next.answer, chain: "", seq: 0 };
    const stored = next.log.lines.length === 0 || this.commit(call, next, now, committed, undefined);
    if (stored === true) return committed;
    const { writes } = next;
    return Promise.resolve(stored).then((ok) =>
      ok === true ? committed : this.retry(call, writes, [], conflicts + 1),
    );
  }

  private async commitRemotely(
    call: Call,
    change: Change,
    rows: LoadedRow[],
    conflicts: number,
    now: number,
  ): Promise<Committed> {
    const committed: Committed = { answer: change.answer, chain: "", seq: 0 };
    const guessed = rows.filter((row) => row.guessed);
    // With nothing to commit, nothing would check a guess.
    if (change.log.lines.length === 0) return guessed.length === 0 ? committed : this.attempt(call, [], 1);
    let corrected: LoadedRow[] = [];
    const correct = (found: (Row | undefined)[]) => {
      corrected = this.addRows([], { keys: guessed.map(({ key }) => key), withArgs: false, named: false }, found);
    };
    const guess =
      guessed.length > 0 ? { rows: guessed.map(({ key, version }) => ({ key, version })), correct } : undefined;
    const confirm = this.guesses?.expect(call, change.writes, guessed);
    if ((await this.commit(call, change, now, committed, guess)) !== true)
      return this.retry(call, change.writes, corrected, conflicts + 1);
    confirm?.();
    return committed;
  }

  private retry(call: Call, [first]: Write[], known: LoadedRow[], conflicts: number): Awaitable<Committed> {
    if (conflicts > MOST_CONFLICTS)
      throw new GateError("store_failed", `the store refused ${MOST_CONFLICTS} commits in a row`);
    // A result's row has been pruned or has moved on, which leaves only its entry to write.
    if (call.operation === Operation.Finish) call.ticket.version = 0;
    if (conflicts !== QUEUE_AFTER || !first) return this.attempt(call, known, conflicts);
    // Many calls that all retry at once would take time in the square of their number.
    const again = () => this.attempt(call, [], conflicts);
    const turn = Promise.resolve(this.turns.get(first.key)).then(again, again);
    this.turns.set(first.key, turn);
    return turn.finally(() => this.turns.get(first.key) === turn && this.turns.delete(first.key));
  }

  private addRows(rows: LoadedRow[], { keys, withArgs, named }: Need, loaded: (Row | undefined)[]): LoadedRow[] {
    const added = keys.map((key, index) => this.loadedRow(key, loaded[index], withArgs, named));
    for (const row of loaded) if (row?.next) added.push(this.loadedRow(row.next.key, row.next.row, false, false));
    // The core reads the first row of a key. Arguments go with the version that was loaded beside them.
    return rows.length === 0 ? added : withArgs ? added.concat(rows) : rows.concat(added);
  }

  private loadedRow(key: string, row: Row | undefined, withArgs: boolean, named: boolean): LoadedRow {
    const version = row?.version ?? 0;
    const args = withArgs ? this.opened(key, ARGS_VERSION, row?.args) : undefined;
    return { key, version, value: this.opened(key, version, row?.value), args, named, doubted: row?.doubted };
  }

  private opened(key: string, version: number, stored: Uint8Array | undefined): Uint8Array {
    if (!stored) return EMPTY;
    return this.store.volatile ? stored : unseal(this.core, key, version, stored);
  }

  /** Fills in the place of `committed`. */
  private commit(
    call: Call,
    change: Change,
    at: number,
    committed: Committed,
    guess: Guess | undefined,
  ): Awaitable<boolean> {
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
    const commit = { writes, guess, epoch: this.guesses?.epochOf(call), at, link, relink: this.relink };
    const stored = carried ? this.carry(commit, carried) : store.commit(commit);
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
    const change = step(this.core, call, [], this.clock.now());
    if (change.keys === undefined) this.deferred.push(change.log.lines.slice());
  }

  async writeDeferred(): Promise<void> {
    if (this.deferred.length === 0) return;
    const [at, carried] = [this.clock.now(), this.deferred.splice(0)];
    const link: Commit["link"] = (chain, head) => relink(this.core, chain, head, carried);
    if (!(await this.carry({ writes: [], at, link, relink: this.relink }, carried)))
      throw new Error("it refused audit entries");
  }
}
