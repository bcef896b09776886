import { createGate, type Gate, type GateOptions, type Store, type Write } from "../../index.js";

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
  const [one, other] = [spell(actual), spell(expected)];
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
  const plain = { value: bytes(300, version), args: undefined, list: undefined, target: undefined };
  return { key, version, keepUntil: NOW + HOUR, argsUntil: 0, ...plain, ...more };
}

/** Commits rows with one made-up entry. Its head is the entry's sequence number. */
export async function commit(store: Store, writes: Write[], more: object = {}): Promise<boolean> {
  const link = (chain: string, head: Uint8Array | undefined) => {
    const seq = (head ? new DataView(head.buffer, head.byteOffset).getUint32(0) : 0) + 1;
    const next = bytes(44);
    new DataView(next.buffer).setUint32(0, seq);
    return { lines: new TextEncoder().encode(`${JSON.stringify({ chain, seq })}\n`), seq, head: next };
  };
  return store.commit({ writes, at: NOW, link, ...more });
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
