import type { RequestSummary, Review } from "../../generated/review-model.js";
import { fromStore, GateError, misuse, onStore } from "../errors.js";
import type { ApprovalRequest, Queue } from "../types.js";
import { Operation } from "../wasm/frame.js";
import { isSettled } from "./settled.js";
import type { Transactions } from "./transactions.js";

/** How far back the audit is searched for an earlier run. A scope's rows remember one from further back. */
const HISTORY = { scan: 20_000, limit: 200 };

/** Shows pending requests. Nothing here writes to the store. */
export class Reviews {
  /** By request. No summary: it has expired, or cannot be read. */
  private summaries = new Map<string, { version: number; summary: RequestSummary | undefined }>();

  constructor(private readonly transactions: Transactions) {}

  /** Gives the request's fingerprint. */
  private async checkPending(id: string): Promise<string> {
    const { answer } = await this.transactions.transact({ operation: Operation.Review, id, history: undefined });
    return answer.status === "need_history" ? answer.fingerprint : "";
  }

  private async dossier(id: string, history: string[]): Promise<Uint8Array> {
    const { answer } = await this.transactions.transact({
      operation: Operation.Review,
      id,
      history: history.join("\n"),
    });
    return answer.status === "dossier" ? answer.bytes : new Uint8Array();
  }

  async request(id: string): Promise<ApprovalRequest> {
    // A review says why a request is not pending.
    await this.checkPending(id);
    const { answer } = await this.transactions.transact({ operation: Operation.View, id });
    if (answer.status !== "viewed") throw new GateError("not_pending", "the request is no longer pending");
    return answer.request;
  }

  async review(id: string, reveal: boolean): Promise<Review> {
    const { core, store } = this.transactions;
    const contains = await this.checkPending(id);
    const { entries } = await onStore(() => store.recent({ contains, ...HISTORY, cursor: undefined }));
    const dossier = await this.dossier(id, entries);
    return core.review.draw(reveal ? "r" : "m", dossier);
  }

  private async summarize(id: string): Promise<RequestSummary | undefined> {
    try {
      const dossier = await this.dossier(id, []);
      return await this.transactions.core.review.draw("s", dossier);
    } catch (error) {
      if (isSettled(error) || (error as GateError).code === "store_corrupt") return undefined;
      throw error;
    }
  }

  async queue({ offset = 0, limit = 50 } = {}): Promise<Queue> {
    if (!(Number.isInteger(offset) && offset >= 0 && limit >= 0)) throw misuse("offset and limit must be 0 or more");
    const { store } = this.transactions;
    const [ids, known]: [string[], Reviews["summaries"]] = [[], new Map()];
    await onStore(() => this.transactions.clock.synchronize());
    const now = this.transactions.clock.now();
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
}
