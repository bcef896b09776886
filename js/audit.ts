import { Operation } from "./core/frame.js";
import { GateError, onStore, storeFailed } from "./errors.js";
import type { Ledger } from "./ledger.js";
import type { Chain } from "./stores/store.js";
import type { AuditEntry, AuditReport } from "./types.js";

const BATCH = 256;

type Stream<T> = Iterable<T> | AsyncIterable<T>;

export async function* fromStore<T>(read: () => Stream<T>): AsyncGenerator<T> {
  try {
    yield* read();
  } catch (error) {
    throw storeFailed(error);
  }
}

export function parseEntry(line: string): AuditEntry {
  try {
    return JSON.parse(line);
  } catch (cause) {
    throw new GateError("store_corrupt", "an audit entry is not JSON", { cause });
  }
}

async function verify({ core }: Ledger, chains: Chain[], entries: Stream<string | AuditEntry>): Promise<AuditReport> {
  const input = core.begin();
  for (const { name, head, checkpoint } of chains) input.put(name).putBytes(head).putBytes(checkpoint);
  const started = core.call(Operation.VerifyStart, input);
  const verifier = started.number();
  let problem = started.optional();
  let count = 0;
  const batch: string[] = [];
  const checkBatch = () => {
    const input = core.begin().putNumber(verifier);
    for (const line of batch.splice(0)) input.put(line);
    problem ??= core.call(Operation.VerifyEntries, input).optional();
  };
  try {
    for await (const entry of entries) {
      if (problem) break;
      batch.push(typeof entry === "string" ? entry : JSON.stringify(entry));
      if (++count % BATCH === 0) checkBatch();
    }
    checkBatch();
  } finally {
    const atEnd = core.call(Operation.VerifyEnd, core.begin().putNumber(verifier)).optional();
    problem ??= atEnd;
  }
  return problem ? { ok: false, problem } : { ok: true, entries: count };
}

export async function verifyAudit(ledger: Ledger, copy: Stream<AuditEntry> | undefined): Promise<AuditReport> {
  const starts = (chains: Chain[]) => chains.map(({ name, checkpoint }) => `${name} ${checkpoint}`).join();
  const storedChains = () => onStore(() => ledger.store.chains());
  for (;;) {
    const chains = await storedChains();
    const report = await verify(ledger, chains, copy ?? fromStore(() => ledger.store.entries()));
    // Another gate may have begun or cut a chain meanwhile, which is no fault.
    if (report.ok || copy || starts(await storedChains()) === starts(chains)) return report;
  }
}
