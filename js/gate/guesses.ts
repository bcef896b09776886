import type { Store, Write } from "../stores/store.js";
import type { Core } from "../wasm/core.js";
import { Operation } from "../wasm/frame.js";
import { argsOfCall, type Call, type LoadedRow, type Need } from "../wasm/steps.js";

const MOST_ROWS = 4000;
/** Larger arguments are neither kept here nor sent on a guess that may be wrong. */
const LARGEST_ARGS = 2048;
const GUESSING = [Operation.Run, Operation.Approve, Operation.Reject];
const REQUEST_KEY_LENGTH = 32;
const EMPTY = new Uint8Array(0);

type Remembered = Pick<Write, "version" | "value" | "args" | "keepUntil"> & { epoch: number | undefined };

/**
 * The rows that this gate has last written to a remote store. Deciding on them saves the round trip that would
 * load them, and is safe because the store checks every guess in the same commit.
 */
export class Guesses {
  private readonly known = new Map<string, Remembered>();
  private readonly epochs = new WeakMap<Call, number | undefined>();

  constructor(
    private readonly core: Core,
    private readonly store: Store,
  ) {}

  /** A call starts with no rows. A result rests on none, and is stored whatever the server has lost. */
  begin(call: Call): void {
    if (call.operation !== Operation.Finish) this.epochs.set(call, this.store.epoch?.());
  }

  epochOf(call: Call): number | undefined {
    return this.epochs.get(call);
  }

  /** Nothing, unless there is a fair guess for every row. */
  rows(call: Call, { keys, withArgs, named }: Need, now: number): LoadedRow[] | undefined {
    if (!GUESSING.includes(call.operation)) return undefined;
    const isLight = !argsOfCall(call) || this.core.begin().heldLength <= LARGEST_ARGS;
    const rows: LoadedRow[] = [];
    for (const key of keys) {
      const [row, isRequest] = [this.known.get(key), key.length === REQUEST_KEY_LENGTH];
      // Once a row may have been pruned or lost, its version may have come round again.
      if (row && row.epoch !== this.epochOf(call)) return undefined;
      if (row ? row.keepUntil <= now || (withArgs && isRequest && !row.args) : isRequest || !isLight) return undefined;
      const args = withArgs ? (row?.args ?? EMPTY) : undefined;
      rows.push({ key, version: row?.version ?? 0, value: row?.value ?? EMPTY, args, named, guessed: true });
    }
    return rows;
  }

  /** Forgets the rows of a commit, and gives what to call once it has succeeded. */
  expect(call: Call, writes: Write[], guessed: LoadedRow[]): () => void {
    const { known, core } = this;
    const [args, epoch] = [argsOfCall(call), this.store.epoch?.()];
    const next = new Map<string, Remembered | undefined>(guessed.map(({ key }) => [key, known.get(key)]));
    for (const { key, version, value, keepUntil, argsUntil } of writes) {
      const frame = args && version === 1 && argsUntil > 0 ? core.beginWith(args) : undefined;
      const tape = frame
        ? frame.heldLength <= LARGEST_ARGS && frame.heldTape().slice()
        : argsUntil && known.get(key)?.args;
      next.set(key, { version, value: value.slice(), keepUntil, args: tape || undefined, epoch });
    }
    for (const key of next.keys()) known.delete(key);
    return () => {
      for (const [key, row] of next) if (row) known.set(key, row);
      if (known.size <= MOST_ROWS) return;
      for (const key of [...known.keys()].slice(0, MOST_ROWS / 2)) known.delete(key);
    };
  }
}
