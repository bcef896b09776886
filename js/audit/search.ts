// Reading the audit.

import type { Filter } from "../../generated/protocol.js";
import { fromStore, GateError, misuse, onStore } from "../errors.js";
import type { Store } from "../stores/store.js";
import type { AuditEntry, AuditPage, AuditQuery } from "./types.js";

const SEARCHED_AT_ONCE = 50_000;
const MOST_FOUND = 1000;

function parseEntry(line: string): AuditEntry {
  try {
    return JSON.parse(line);
  } catch (cause) {
    throw new GateError("store_corrupt", "an audit entry is not JSON", { cause });
  }
}

function matches(entry: AuditEntry, filter: Filter): boolean {
  return Object.entries(filter).every(([name, value]) => entry[name as keyof Filter] === value);
}

export async function* entries(store: Store, filter: Filter): AsyncGenerator<AuditEntry> {
  for await (const line of fromStore(() => store.entries())) {
    const entry = parseEntry(line);
    if (matches(entry, filter)) yield entry;
  }
}

export async function searchAudit(
  store: Store,
  filter: Filter,
  { text = "", limit = 100, cursor }: AuditQuery,
): Promise<AuditPage> {
  if (limit < 1 || limit > MOST_FOUND) throw misuse(`limit must be 1 to ${MOST_FOUND}`);
  const words = text.toLowerCase().split(/\s+/);
  // A store folds only ASCII letters, and sees the entry as JSON text.
  const runs = [...words, ...Object.values(filter)].flatMap((word) => word?.split(/[^ !#-[\]-~]/) ?? []);
  const contains = runs.reduce((longest, run) => (run.length > longest.length ? run : longest)).toLowerCase();
  const search = { contains, limit, scan: SEARCHED_AT_ONCE, ...(cursor !== undefined && { cursor }) };
  const found = await onStore(() => store.recent(search));
  const hasWords = ({ v, chain, at, key, prev, mac, seq, ...told }: AuditEntry) => {
    const said = Object.values(told).join("\n").toLowerCase();
    return words.every((word) => said.includes(word));
  };
  return {
    entries: found.entries.map(parseEntry).filter((entry) => matches(entry, filter) && hasWords(entry)),
    cursor: found.cursor,
  };
}
