// Streaming the audit past the core's verifier.

import { fromStore, onStore } from "../errors.js";
import type { Transactions } from "../gate/transactions.js";
import type { Chain } from "../stores/store.js";
import type { AuditEntry, AuditReport } from "./types.js";

const BATCH = 256;

type Copy = Iterable<string | AuditEntry> | AsyncIterable<string | AuditEntry>;

export async function checkpoint({ core, store }: Transactions): Promise<string> {
  return core.query("checkpoint", await onStore(() => store.chains()));
}

export async function verifyAudit(
  { core, store }: Transactions,
  copy: Copy | undefined,
  checkpoint: string | undefined,
): Promise<AuditReport> {
  const isCopy = copy !== undefined;
  // A copy and its checkpoint can be verified without the store that they came from.
  const needsStore = !isCopy || checkpoint === undefined;
  const storedChains = () => onStore(() => store.chains());
  const id = core.query("verifyBegin", { chains: needsStore ? await storedChains() : [], checkpoint, isCopy });
  let chains: Chain[] = [];
  let report: { entries: number; problem: string | undefined };
  try {
    const batch: string[] = [];
    for await (const entry of copy ?? fromStore(() => store.entries())) {
      batch.push(typeof entry === "string" ? entry : JSON.stringify(entry));
      if (batch.length === BATCH && !core.query("verifyEntries", { id, entries: batch.splice(0) })) break;
    }
    core.query("verifyEntries", { id, entries: batch });
    chains = await (needsStore ? storedChains() : storedChains().catch(() => []));
  } finally {
    report = core.query("verifyEnd", { id, chains });
  }
  return report.problem ? { ok: false, problem: report.problem } : { ok: true, entries: report.entries };
}
