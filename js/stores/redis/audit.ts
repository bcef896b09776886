// The audit in Redis: a stream for each shard, merged by the time in their ids.

import { PAGE } from "../common.js";
import type { Chain, Cut, Found, OldEntry, OldestPage, Search } from "../store.js";
import { SHARDS, type Shards } from "./shards.js";

const SEARCHED_AT_ONCE = 1000;

/** An id is microseconds and its shard, so no two are equal. */
function compareIds(a: string, b: string): number {
  const after = (id: string) => Number(id.slice(id.indexOf("-") + 1));
  return Number.parseInt(a, 10) - Number.parseInt(b, 10) || after(a) - after(b);
}

async function readPage(
  shards: Shards,
  shard: number,
  from: string,
  to: string,
  count = PAGE,
): Promise<{ last: string; items: OldEntry[] }> {
  const [last, text] = await shards.run<[Buffer, Buffer]>("entries", shard, [from, to, String(count)]);
  const lines = String(text).split("\n").filter(Boolean);
  const items = lines.map((line) => ({
    id: line.slice(0, line.indexOf(" ")),
    entry: line.slice(line.indexOf(" ") + 1),
  }));
  return { last: String(last), items };
}

export async function* entries(shards: Shards): AsyncIterable<string> {
  const firsts = await Promise.all(
    SHARDS.map(async (shard) => ({ shard, ...(await readPage(shards, shard, "-", "+")) })),
  );
  let readers = firsts
    .map((reader) => ({ ...reader, items: reader.items.reverse() }))
    .filter(({ items }) => items.length > 0);
  const nextOf = (reader: { items: OldEntry[] }) => reader.items.at(-1) as OldEntry;
  while (readers.length > 0) {
    const reader = readers.reduce((a, b) => (compareIds(nextOf(a).id, nextOf(b).id) < 0 ? a : b));
    const { id, entry } = reader.items.pop() as OldEntry;
    yield entry;
    if (reader.items.length > 0) continue;
    reader.items = (await readPage(shards, reader.shard, `(${id}`, reader.last)).items.reverse();
    readers = readers.filter(({ items }) => items.length > 0);
  }
}

/** Only matches that are newer than what any shard has yet to show are given, so none comes out of order. */
export async function recent(shards: Shards, { contains, limit, scan, cursor }: Search): Promise<Found> {
  if (cursor !== undefined && !/^[1-9]\d{0,17}-\d{1,2}$/.test(cursor)) return { entries: [], cursor: undefined };
  const found: { id: string; entry: string }[] = [];
  const reached = new Map<number, string>();
  let seen = 0;
  async function look(shard: number, before: string | undefined, count: number): Promise<void> {
    const args = [before ? `(${before}` : "+", String(count), contains, String(limit)];
    const [looked, oldest, matches] = await shards.run<[number, Buffer, Buffer[][]]>("search", shard, args);
    seen += looked;
    found.push(...matches.map(([id, entry]) => ({ id: String(id), entry: String(entry) })));
    if (oldest.length > 0) reached.set(shard, String(oldest));
    else reached.delete(shard);
  }
  await Promise.all(SHARDS.map((shard) => look(shard, cursor, Math.min(limit, SEARCHED_AT_ONCE))));
  for (;;) {
    const [[shard, frontier] = []] = [...reached].sort(([, a], [, b]) => compareIds(b, a));
    const sure = found
      .filter(({ id }) => !frontier || compareIds(id, frontier) >= 0)
      .sort((a, b) => compareIds(b.id, a.id));
    if (shard === undefined || sure.length >= limit || seen >= scan) {
      const entries = sure.slice(0, limit).map(({ entry }) => entry);
      return { entries, cursor: sure.length > limit ? sure[limit - 1]?.id : frontier };
    }
    await look(shard, frontier, SEARCHED_AT_ONCE);
  }
}

export async function chains(shards: Shards): Promise<Chain[]> {
  const flat = (await Promise.all(SHARDS.map((shard) => shards.run<Buffer[]>("meta", shard)))).flat();
  const fields = new Map(flat.flatMap((name, index) => (index % 2 ? [] : [[String(name), flat[index + 1]] as const])));
  const names = [...fields.keys()].filter((field) => field.startsWith("h:")).map((field) => field.slice(2));
  // A head follows the time at which it was written.
  return names.sort().map((name) => ({
    name,
    head: (fields.get(`h:${name}`) as Buffer).subarray(8),
    cut: fields.get(`c:${name}`),
  }));
}

export async function oldest(shards: Shards, { shard, after, limit }: OldestPage): Promise<OldEntry[]> {
  return (await readPage(shards, shard, after ? `(${after}` : "-", "+", limit)).items;
}

/** The cuts of a shard's chains together take the start of its stream. */
export async function cut(shards: Shards, shard: number, cuts: Cut[]): Promise<void> {
  const firstKept = Math.max(...cuts.map(({ through }) => Number.parseInt(through, 10))) + 1;
  await shards.run("cut", shard, [
    String(firstKept),
    ...cuts.flatMap(({ chain, through, mark }) => [chain, through, Buffer.from(mark)]),
  ]);
}
