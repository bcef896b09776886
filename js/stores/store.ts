export type Awaitable<T> = T | Promise<T>;

export interface Row {
  version: number;
  value: Uint8Array;
  /** A request's arguments. They are written once, with the row's first version, and seldom read. */
  args: Uint8Array | undefined;
  /** Later versions may have been acknowledged and then lost, as in a failover. The gate then spends nothing. */
  doubted?: boolean | undefined;
  /** The row under its write's `target`. Giving it is optional, and saves a round trip. */
  next?: { key: string; row: Row } | undefined;
}

export type List = "pending" | "started";

export interface Write extends Pick<Row, "version" | "value" | "args"> {
  key: string;
  /** The time from which `prune` may drop the row. */
  keepUntil: number;
  /** Likewise for its arguments. 0: drop them with this write. */
  argsUntil: number;
  /** The list that the row is in until its next write. */
  list: List | undefined;
  /** The key of the row that is wanted after this one. */
  target: string | undefined;
}

/** Rows that the gate has not loaded, but expects to be at these versions. */
export interface Guess {
  rows: { key: string; version: number }[];
  /** If the commit fails, a store may hand over those rows as `load` would give them. */
  correct(rows: (Row | undefined)[]): void;
}

export interface Linked {
  /** Audit entries as UTF-8, each ended by a line feed. */
  lines: Uint8Array;
  /** The sequence number of the last entry. */
  seq: number;
  head: Uint8Array;
}

export interface Commit {
  /** Each is valid only if the stored version is one less; an absent row has version 0. */
  writes: Write[];
  /** Only for a remote store. The commit is valid only if it is right. */
  guess?: Guess | undefined;
  /** The store's `epoch` when the gate began to read. The commit is valid only if the server is still in that one. */
  epoch?: number | undefined;
  at: number;
  /**
   * Gives the audit entries to append to a chain of the store's choice, and that chain's next head.
   * A volatile store calls this once and copies the bytes at once, since they are only lent to it.
   */
  link(chain: string, head: Uint8Array | undefined): Linked;
  /** Links entries of earlier commits anew, for a store that finds it has lost them. It may be kept. */
  relink?: ((chain: string, head: Uint8Array | undefined, lines: Uint8Array[]) => Linked) | undefined;
}

export interface Chain {
  name: string;
  head: Uint8Array;
  checkpoint: Uint8Array | undefined;
}

export interface AuditCut {
  /** A chain's first entries may go if they were all committed by this time. */
  committedBy: number;
  /** The checkpoint to store when `entry` is the last to go. `undefined`: cut nothing. */
  checkpoint(entry: string): Uint8Array | undefined;
}

export interface Search {
  /** Lower-case ASCII. An entry matches if it holds this text, in either letter case. */
  contains: string;
  /** Stop after this many matches, or after looking at about `scan` entries. */
  limit: number;
  scan: number;
  /** From an earlier search, by way of a client. `undefined`: begin with the newest entry. */
  cursor: string | undefined;
}

export interface Found {
  /** Newest first. */
  entries: string[];
  /** Where to go on, unless the oldest entry has been looked at. */
  cursor: string | undefined;
}

/** Keeps rows and audit entries, and decides nothing. */
export interface Store {
  /** The store never leaves the process. For any other, values and arguments come encrypted. */
  readonly volatile?: true;
  /** A round trip is dear, so the gate sends guesses, and prunes in the background. */
  readonly remote?: true;
  /** A row's `args` may be left out unless `withArgs`. */
  load(keys: string[], withArgs: boolean): Awaitable<(Row | undefined)[]>;
  /** Stores all of it durably, or none of it. `false`: a version did not match. If it cannot tell, it throws. */
  commit(commit: Commit): Awaitable<boolean>;
  /** The keys in a list. Pending ones come in the order in which they joined it. */
  list(list: List): Iterable<string> | AsyncIterable<string>;
  /** The audit entries, each chain's in order. */
  entries(): Iterable<string> | AsyncIterable<string>;
  recent(search: Search): Awaitable<Found>;
  chains(): Awaitable<Chain[]>;
  /** Drops what is due. `true`: it stopped early and should be called again soon. */
  prune(now: number, cut: AuditCut | undefined): Awaitable<boolean>;
  /** Counts the times that its server may have lost writes, after which a version can stand for another value. */
  epoch?(): number;
  /** Unix time in milliseconds on its server, if it has one. */
  time?(): Promise<number>;
  /** Releases what it holds open. Another gate may go on to use the store. */
  close(): Awaitable<void>;
}
