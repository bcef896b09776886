// What the stores share.

import type { AuditCut, Write } from "./store.js";

/** How many rows or entries a store reads, drops or cuts at once. */
export const PAGE = 1000;

/** A started row is kept long only if it never finishes, so pruning looks at it this often. */
export const RECHECK_STARTED_MS = 3_600_000;

/** When pruning should first look at a new row. Later writes leave that as it is, which spares its index. */
export function firstDue({ list, keepUntil, argsUntil }: Write): number {
  return list === "started" ? 0 : Math.min(argsUntil || keepUntil, keepUntil);
}

const decoder = new TextDecoder();

/** The entries in the `lines` of a commit. */
export function splitLines(lines: Uint8Array): string[] {
  return decoder.decode(lines).split("\n").slice(0, -1);
}

/** For SQL's LIKE, with a backslash as its escape. */
export function likePattern(contains: string): string {
  return `%${contains.replace(/[%_\\]/g, "\\$&")}%`;
}

export function checkFormat(stored: unknown, known: number): void {
  if (stored !== known) throw new Error(`it has format ${stored} and this version reads ${known}; upgrade confirmgate`);
}

/**
 * Of a store's oldest entries, in order: the last that can go, how many go, and each chain's new checkpoint.
 * An entry that the gate does not vouch for stops the cut, and so stays as evidence.
 */
export function planCut<Entry extends { chain: string; at: number; entry: string }>(oldest: Entry[], cut: AuditCut) {
  const firstKept = oldest.findIndex(({ at }) => at > cut.committedBy);
  const gone = oldest.slice(0, firstKept < 0 ? oldest.length : firstKept);
  const checkpoints = new Map<string, Uint8Array>();
  for (const [chain, entry] of new Map(gone.map(({ chain, entry }) => [chain, entry]))) {
    const checkpoint = cut.checkpoint(entry);
    if (!checkpoint) return undefined;
    checkpoints.set(chain, checkpoint);
  }
  const last = gone.at(-1);
  return last && { last, count: gone.length, checkpoints };
}
