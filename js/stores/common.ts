// What the stores share.

import type { Append, Committed, List, ListQuery, Store, Write } from "./store.js";

/** How many rows or entries a store reads or drops at once. */
export const PAGE = 1000;

/** The one chain of a store that has one writer at a time. */
export const ONLY_CHAIN = "main";

/** Says where the only chain ends, if that is not where these entries would go. */
export function movedFrom({ chain, after }: Append, head: Uint8Array | undefined): Committed | undefined {
  const isSame = after?.length === head?.length && (!after || after.every((byte, index) => byte === head?.[index]));
  return chain === ONLY_CHAIN && isSame ? undefined : { moved: { chain: ONLY_CHAIN, head } };
}

/** When pruning should next look at a row. */
export function dueAt({ keepUntil, argsUntil }: Write): number {
  return Math.min(argsUntil || keepUntil, keepUntil);
}

export function isWanted(labels: string[] | undefined, query: ListQuery): boolean {
  return query.labels.length === 0 || !labels?.length || labels.some((label) => query.labels.includes(label));
}

export async function* pagesOf(
  store: Store,
  list: List,
  labels: string[],
  limit = 10 * PAGE,
): AsyncGenerator<string[]> {
  let cursor: string | undefined;
  do {
    const page = await store.list({ list, labels, cursor, limit });
    yield page.keys;
    cursor = page.cursor;
  } while (cursor !== undefined);
}

export function concat(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** For SQL's LIKE, with a backslash as its escape. */
export function likePattern(contains: string): string {
  return `%${contains.replace(/[%_\\]/g, "\\$&")}%`;
}

/** The statements of a `.sql` file, in which a line `-- NAME:` begins each. */
export function namedStatements(text: string): (name: string) => string {
  const parts = text.split(/^-- (\w+):\r?$/m).map((part) => part.replace(/^--.*/gm, "").trim());
  const statements = new Map(parts.flatMap((name, index) => (index % 2 ? [[name, parts[index + 1]]] : [])));
  return (name) => statements.get(name) as string;
}

export function unknownFormat(stored: unknown, known: number): Error {
  return new Error(`it has format ${stored} and this version reads ${known}; upgrade confirmgate`);
}
