import { fromStore, GateError, misuse, onStore } from "../errors.js";
import { checkText } from "../gate/options.js";
import type { Transactions } from "../gate/transactions.js";
import type { Chain } from "../stores/store.js";
import type { AuditEntry, AuditPage, AuditQuery, AuditReport } from "../types.js";
import type { Core } from "../wasm/core.js";
import { Operation } from "../wasm/frame.js";

const BATCH = 256;
const SEARCHED_AT_ONCE = 50_000;
const MOST_FOUND = 1000;
const CHECKPOINT = "cgc1";

type Stream<T> = Iterable<T> | AsyncIterable<T>;

function parseEntry(line: string): AuditEntry {
  try {
    return JSON.parse(line);
  } catch (cause) {
    throw new GateError("store_corrupt", "an audit entry is not JSON", { cause });
  }
}

export async function* entries({ store }: Transactions): AsyncGenerator<AuditEntry> {
  for await (const line of fromStore(() => store.entries())) yield parseEntry(line);
}

export async function searchAudit({ store }: Transactions, query: AuditQuery = {}): Promise<AuditPage> {
  const { text = "", limit = 100, cursor } = query;
  if (!Number.isInteger(limit) || limit < 1 || limit > MOST_FOUND) throw misuse(`limit must be 1 to ${MOST_FOUND}`);
  if (cursor !== undefined) checkText("cursor", cursor);
  const words = checkText("text", text).toLowerCase().split(/\s+/);
  // A store folds only ASCII letters, and sees the entry as JSON text.
  const runs = words.flatMap((word) => word.split(/[^ !#-[\]-~]/));
  const contains = runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
  const found = await onStore(() => store.recent({ contains, limit, scan: SEARCHED_AT_ONCE, cursor }));
  const entries = found.entries.map(parseEntry).filter(({ v, chain, at, key, prev, mac, seq, ...told }) => {
    const said = Object.values(told).join("\n").toLowerCase();
    return words.every((word) => said.includes(word));
  });
  return { entries, cursor: found.cursor };
}

const toHex = (bytes: Uint8Array) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (hex: string) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

function parseCheckpoint(text: string): Chain[] {
  const [label, ...chains] = checkText("checkpoint", text).trim().split(",");
  const parts = chains.map((chain) => /^([\w-]+)\.([0-9a-f]{88})(?:\.([0-9a-f]{88}))?$/.exec(chain));
  if (label !== CHECKPOINT || parts.includes(null)) throw misuse("this is not a checkpoint, or it is cut short");
  return (parts as RegExpExecArray[]).map(([, name = "", head = "", cut]) => ({
    name,
    head: fromHex(head),
    checkpoint: cut ? fromHex(cut) : undefined,
  }));
}

/** One of the core's verifiers, and the first problem that it has found. */
class Verifier {
  problem: string | undefined;
  private readonly handle: number;

  constructor(
    private readonly core: Core,
    chains: Chain[],
  ) {
    const input = core.begin();
    for (const { name, head, checkpoint } of chains) input.put(name).putBytes(head).putBytes(checkpoint);
    const started = core.call(Operation.VerifyStart, input);
    this.handle = started.number();
    this.problem = started.optional();
  }

  checkHeads(chains: Chain[], when: "earlier" | "later"): void {
    const input = this.core
      .begin()
      .putNumber(this.handle)
      .putNumber(when === "earlier" ? 1 : 0);
    for (const { name, head } of chains) input.put(name).putBytes(head);
    this.problem ??= this.core.call(Operation.VerifyHeads, input).optional();
  }

  checkEntries(lines: string[]): void {
    const input = this.core.begin().putNumber(this.handle);
    for (const line of lines) input.put(line);
    this.problem ??= this.core.call(Operation.VerifyEntries, input).optional();
  }

  /** Gives the problem if entries are missing from the end. */
  end(): string | undefined {
    return this.core.call(Operation.VerifyEnd, this.core.begin().putNumber(this.handle)).optional();
  }
}

export async function checkpoint({ core, store }: Transactions): Promise<string> {
  const chains = await onStore(() => store.chains());
  const verifier = new Verifier(core, chains);
  verifier.end();
  if (verifier.problem) throw new GateError("store_corrupt", verifier.problem);
  const spelt = chains.map(({ name, head, checkpoint }) => [name, ...[head, checkpoint ?? []].flat().map(toHex)]);
  return [CHECKPOINT, ...spelt.map((parts) => parts.join("."))].join();
}

async function verify(
  verifier: Verifier,
  entries: Stream<string | AuditEntry>,
  laterChains: () => Promise<Chain[]>,
): Promise<AuditReport> {
  let count = 0;
  const batch: string[] = [];
  try {
    for await (const entry of entries) {
      if (verifier.problem) break;
      batch.push(typeof entry === "string" ? entry : JSON.stringify(entry));
      if (++count % BATCH === 0) verifier.checkEntries(batch.splice(0));
    }
    verifier.checkEntries(batch);
    verifier.checkHeads(await laterChains(), "later");
  } finally {
    const atEnd = verifier.end();
    verifier.problem ??= atEnd;
  }
  return verifier.problem ? { ok: false, problem: verifier.problem } : { ok: true, entries: count };
}

export async function verifyAudit(
  { core, store }: Transactions,
  copy: Stream<string | AuditEntry> | undefined,
  kept: string | undefined,
): Promise<AuditReport> {
  const witnessed = kept === undefined ? undefined : parseCheckpoint(kept);
  if (copy && witnessed) return verify(new Verifier(core, witnessed), copy, async () => []);
  const starts = (chains: Chain[]) => chains.map(({ name, checkpoint }) => `${name} ${checkpoint}`).join();
  const storedChains = () => onStore(() => store.chains());
  for (;;) {
    const chains = await storedChains();
    const verifier = new Verifier(core, chains);
    verifier.checkHeads(witnessed ?? [], "earlier");
    const report = await verify(verifier, copy ?? fromStore(() => store.entries()), storedChains);
    // Another gate may have begun or cut a chain meanwhile, which is no fault.
    if (report.ok || copy || starts(await storedChains()) === starts(chains)) return report;
  }
}
