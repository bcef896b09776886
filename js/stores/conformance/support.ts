import {
  type ChainEnd,
  type Check,
  type Commit,
  createGate,
  type Gate,
  type GateOptions,
  type List,
  type Store,
  type Write,
} from "../../index.js";
import { pagesOf } from "../common.js";

/** Gives a store on the same data each time, as another process would open it. At first that data is empty. */
export type OpenStore = () => Store | Promise<Store>;

export const NOW = 1_800_000_000_000;
export const HOUR = 3_600_000;

const spell = (value: unknown) =>
  JSON.stringify(value, (_, part) => {
    if (part?.type === "Buffer") return part.data.join();
    return part instanceof Uint8Array ? part.join() : part;
  });

export function same(actual: unknown, expected: unknown, what: string): void {
  const [one, other] = [actual, expected].map(spell);
  if (one !== other) throw new Error(`${what}: expected ${other?.slice(0, 300)}, got ${one?.slice(0, 300)}`);
}

export async function all<Item>(items: Iterable<Item> | AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
export const bytes = (length: number, seed = 0): Uint8Array =>
  Uint8Array.from({ length }, (_, index) => index * 7 + seed);
export const keyOf = (number: number, shard = "00"): string =>
  shard + number.toString(16).padStart(10, "0").padEnd(30, "a");

export function write(key: string, version: number, more: Partial<Write> = {}): Write {
  return { key, version, value: bytes(300, version), keepUntil: NOW + HOUR, argsUntil: 0, ...more };
}

/** A commit of rows that each follow their stored version, and of no entries. */
export function changeOf(writes: Write[], read: Check[] = []): Commit {
  const checks = [...writes.map(({ key, version }) => ({ key, version: version - 1 })), ...read];
  return { shard: 0, checks: checks.sort((a, b) => (a.key < b.key ? -1 : 1)), writes };
}

/** Commits rows with one made-up entry, on whatever chain the store offers. A head begins with its entry's number. */
export async function commit(store: Store, writes: Write[], read: Check[] = []): Promise<boolean> {
  const shard = store.sharded ? Number.parseInt(writes[0]?.key[0] ?? "0", 16) : 0;
  for (let end: ChainEnd = { chain: "main" }; ; ) {
    const { chain, head: after } = end;
    const seq = (after ? new DataView(after.buffer, after.byteOffset).getUint32(0) : 0) + 1;
    const head = crypto.getRandomValues(new Uint8Array(44));
    new DataView(head.buffer).setUint32(0, seq);
    const audit = { chain, ...(after && { after }), head, entries: [JSON.stringify({ chain, seq })], seq, at: NOW };
    const committed = await store.commit({ ...changeOf(writes, read), shard, audit });
    if (typeof committed === "string") return committed === "stored";
    end = committed.moved;
  }
}

/** The keys of a list, read a few at a time. */
export async function listed(store: Store, list: List, labels: string[] = []): Promise<string[]> {
  return (await all(pagesOf(store, list, labels, 2))).flat();
}

export interface Subject {
  store(): Promise<Store>;
  gate(options?: Partial<GateOptions>): Promise<Gate>;
  time: { now: number };
}

export type Checks = Record<string, (subject: Subject) => Promise<void>>;

/** Runs a check, and closes whatever it has opened. */
export async function examine(open: OpenStore, check: Checks[string]): Promise<void> {
  const opened: { close(): unknown }[] = [];
  const keep = <Closable extends { close(): unknown }>(closable: Closable) => opened.push(closable) && closable;
  const time = { now: NOW };
  const usual = {
    policy: { tools: { look: "read", act: "confirm", small: "allow" } },
    secret: "a secret that only the conformance suite uses",
    clock: () => time.now,
  } as const;
  try {
    await check({
      time,
      store: async () => keep(await open()) as Store,
      gate: async (options) => keep(await createGate({ ...usual, store: await open(), ...options })) as Gate,
    });
  } finally {
    for (const closable of opened) await closable.close();
  }
}
