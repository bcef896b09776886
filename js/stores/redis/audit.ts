// The audit in Redis: a stream for each shard, merged by the time in their ids.

import { PAGE, planCut } from "../common.js";
import type { AuditCut, Chain, Found, Search } from "../store.js";
import { type RunScript, SHARDS } from "./shards.js";

const SEARCHED_AT_ONCE = 1000;

interface Item {
  id: string;
  chain: string;
  at: number;
  entry: string;
}

/** An id is microseconds and its shard, so no two are equal. */
function compareIds(a: string, b: string): number {
  const after = (id: string) => Number(id.slice(id.indexOf("-") + 1));
  return Number.parseInt(a, 10) - Number.parseInt(b, 10) || after(a) - after(b);
}

async function readPage(
  run: RunScript,
  shard: number,
  from: string,
  to: string,
): Promise<{ last: string; items: Item[] }> {
  const [last, text] = await run<[Buffer, Buffer]>("entries", shard, [from, to, String(PAGE)]);
  const items = String(text)
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [id = "", chain = "", at = ""] = line.split(" ", 3);
      return { id, chain, at: Number(at), entry: line.slice(id.length + chain.length + at.length + 3) };
    });
  return { last: String(last), items };
}

export async function* entries(run: RunScript): AsyncIterable<string> {
  const firsts = await Promise.all(SHARDS.map(async (shard) => ({ shard, ...(await readPage(run, shard, "-", "+")) })));
  let readers = firsts
    .map((reader) => ({ ...reader, items: reader.items.reverse() }))
    .filter(({ items }) => items.length > 0);
  const nextOf = (reader: { items: Item[] }) => reader.items.at(-1) as Item;
  while (readers.length > 0) {
    const reader = readers.reduce((a, b) => (compareIds(nextOf(a).id, nextOf(b).id) < 0 ? a : b));
    const { id, entry } = reader.items.pop() as Item;
    yield entry;
    if (reader.items.length > 0) continue;
    reader.items = (await readPage(run, reader.shard, `(${id}`, reader.last)).items.reverse();
    readers = readers.filter(({ items }) => items.length > 0);
  }
}

/** Only matches that are newer than what any shard has yet to show are given, so none comes out of order. */
export async function recent(run: RunScript, { contains, limit, scan, cursor }: Search): Promise<Found> {
  if (cursor !== undefined && !/^[1-9]\d{0,17}-\d{1,2}$/.test(cursor)) return { entries: [], cursor: undefined };
  const found: { id: string; entry: string }[] = [];
  const reached = new Map<number, string>();
  let seen = 0;
  async function look(shard: number, before: string | undefined, count: number): Promise<void> {
    const args = [before ? `(${before}` : "+", String(count), contains, String(limit)];
    const [looked, oldest, matches] = await run<[number, Buffer, Buffer[][]]>("search", shard, args);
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

export async function chains(run: RunScript): Promise<Chain[]> {
  const flat = (await Promise.all(SHARDS.map((shard) => run<Buffer[]>("meta", shard)))).flat();
  const fields = new Map(flat.flatMap((name, index) => (index % 2 ? [] : [[String(name), flat[index + 1]] as const])));
  const names = [...fields.keys()].filter((field) => field.startsWith("h:")).map((field) => field.slice(2));
  // A head follows the time at which it was written.
  return names.sort().map((name) => ({
    name,
    head: (fields.get(`h:${name}`) as Buffer).subarray(8),
    checkpoint: fields.get(`c:${name}`),
  }));
}

/** Says whether there may be more to cut. */
export async function cutAudit(run: RunScript, shard: number, cut: AuditCut): Promise<boolean> {
  const plan = planCut((await readPage(run, shard, "-", "+")).items, cut);
  if (!plan) return false;
  const checkpoints = [...plan.checkpoints].flatMap(([chain, mark]) => [chain, Buffer.from(mark)]);
  await run("cut", shard, [plan.last.id, String(Number.parseInt(plan.last.id, 10) + 1), ...checkpoints]);
  return plan.count === PAGE;
}
