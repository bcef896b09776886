import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { RequestSummary, Review } from "../generated/review-model.js";
import type { Activity } from "./activity.js";
import { fromStore } from "./audit.js";
import { Operation } from "./core/frame.js";
import { describe, type GateError, misuse, onStore } from "./errors.js";
import type { Ledger } from "./ledger.js";
import { isSettled } from "./settled.js";
import type { Notify, Queue } from "./types.js";

/** How far back the audit is searched for an earlier run. A scope's rows remember one from further back. */
const HISTORY = { scan: 20_000, limit: 200 };
const MOST_SCHEMAS = 10_000;

/** Shows pending requests. Nothing here writes to the store. */
export class Reviews {
  /** The schemas of the latest requests that this gate opened, so that a bad edit is refused at once. */
  readonly schemas = new Map<string, StandardSchemaV1>();
  /** By request. No summary: it has expired, or cannot be read. */
  private summaries = new Map<string, { version: number; summary: RequestSummary | undefined }>();

  constructor(
    private readonly ledger: Ledger,
    private readonly activity: Activity,
    private readonly notify: Notify | undefined,
  ) {}

  /** Gives the request's fingerprint. */
  async checkPending(id: string): Promise<string> {
    const { answer } = await this.ledger.transact({ operation: Operation.Review, id, history: undefined });
    return answer.status === "need_history" ? answer.fingerprint : "";
  }

  private async dossier(id: string, history: string[]): Promise<Uint8Array> {
    const { answer } = await this.ledger.transact({ operation: Operation.Review, id, history: history.join("\n") });
    return answer.status === "dossier" ? answer.bytes : new Uint8Array();
  }

  async review(id: string, reveal: boolean): Promise<Review> {
    const { core, store } = this.ledger;
    const contains = await this.checkPending(id);
    const { entries } = await onStore(() => store.recent({ contains, ...HISTORY, cursor: undefined }));
    const dossier = await this.dossier(id, entries);
    return core.modules.draw((wasm) => wasm.review(dossier, reveal));
  }

  private async summarize(id: string): Promise<RequestSummary | undefined> {
    try {
      const dossier = await this.dossier(id, []);
      return await this.ledger.core.modules.draw((wasm) => wasm.summarize(dossier));
    } catch (error) {
      if (isSettled(error) || (error as GateError).code === "store_corrupt") return undefined;
      throw error;
    }
  }

  async queue({ offset = 0, limit = 50 } = {}): Promise<Queue> {
    if (!(Number.isInteger(offset) && offset >= 0 && limit >= 0)) throw misuse("offset and limit must be 0 or more");
    const { store } = this.ledger;
    const [ids, known]: [string[], Reviews["summaries"]] = [[], new Map()];
    await onStore(() => this.ledger.clock.synchronize());
    const now = this.ledger.clock.now();
    for await (const id of fromStore(() => store.list("pending"))) {
      const seen = this.summaries.get(id);
      if (seen) known.set(id, seen);
      if (!seen || (seen.summary && seen.summary.expiresAt > now)) ids.push(id);
    }
    this.summaries = known;
    const queue: Queue = { total: ids.length, requests: [] };
    for (let at = offset; at < ids.length && queue.requests.length < limit; ) {
      const batch = ids.slice(at, at + Math.min(500, limit - queue.requests.length));
      const rows = await onStore(() => store.load(batch, false));
      for (const [index, id] of batch.entries()) {
        const [version, seen] = [rows[index]?.version ?? 0, known.get(id)];
        const summary = seen?.version === version ? seen.summary : await this.summarize(id);
        known.set(id, { version, summary });
        if (summary) queue.requests.push({ ...summary, millisecondsLeft: summary.expiresAt - now });
        else queue.total--;
      }
      at += batch.length;
    }
    return queue;
  }

  /** A request has begun to wait, or waits again. */
  opened(id: string, schema: StandardSchemaV1 | undefined): void {
    const { schemas, notify } = this;
    if (schema && schemas.set(id, schema).size > MOST_SCHEMAS) schemas.delete(schemas.keys().next().value as string);
    if (!notify) return;
    // The request is stored by now, so a failure here must not fail the agent's call.
    const report = (error: unknown) => console.error(`confirmgate: could not notify of ${id}: ${describe(error)}`);
    const reviewed = this.review(id, false).then(notify, (error) => isSettled(error) || Promise.reject(error));
    this.activity.extend(reviewed.then(() => {}, report));
  }
}
