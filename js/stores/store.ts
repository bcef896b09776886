// The contract of a store. The types of its arguments come from `src/protocol/store.rs`.

import type {
  Chain,
  ChainEnd,
  Commit,
  Cut,
  List,
  OldEntry,
  OldestPage,
  Row,
  Search,
} from "../../generated/protocol.js";

export type {
  Append,
  Chain,
  ChainEnd,
  Check,
  Commit,
  Cut,
  List,
  OldEntry,
  OldestPage,
  Row,
  Search,
  Write,
} from "../../generated/protocol.js";

export type Awaitable<T> = T | Promise<T>;

/**
 * With `conflict` or `moved`, nothing was stored. `moved` names a chain that the gate may append to instead: the same
 * one with its present head, or any other.
 */
export type Committed = "stored" | "conflict" | { moved: ChainEnd };

export interface ListQuery {
  list: List;
  /** Give only the rows that have one of these labels, or that have no labels at all. If it is empty, give every row. */
  labels: string[];
  /** From the page before. */
  cursor: string | undefined;
  /** About how many keys to give. */
  limit: number;
}

export interface ListPage {
  /** In the order in which the rows joined the list. */
  keys: string[];
  /** Where to go on, unless this is the last page. */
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
  /** The store is split in 16 by the first digit of a key, and a commit has to stay within one such shard. */
  readonly sharded?: true;
  /** Gives one row for each key, or `undefined` for a row that is absent. */
  load(keys: string[], withArgs: boolean): Awaitable<(Row | undefined)[]>;
  /** Stores all of it durably if its checks hold and its chain has not moved. If it cannot tell whether it did, it throws. */
  commit(commit: Commit): Awaitable<Committed>;
  list(query: ListQuery): Awaitable<ListPage>;
  /** Drops rows and arguments that are due by this time. It may stop early, and says whether it did. */
  prune(dueBy: number): Awaitable<boolean>;
  /** Every audit entry, each chain's in order. */
  entries(): Iterable<string> | AsyncIterable<string>;
  recent(search: Search): Awaitable<Found>;
  /** A shard's first entries, in the order in which they were stored. */
  oldest(page: OldestPage): Awaitable<OldEntry[]>;
  /** Removes entries that `oldest` gave, and stores the marks in the same transaction. */
  cut(shard: number, cuts: Cut[]): Awaitable<void>;
  chains(): Awaitable<Chain[]>;
  /** Unix time in milliseconds on its server, if it has one. */
  time?(): Promise<number>;
  /** Releases what it holds open. Another gate may go on to use the store. */
  close(): Awaitable<void>;
}
