import type { Filter } from "../../generated/protocol.js";
import type { RequestSummary, Review } from "../../generated/review-model.js";
import { describe, GateError, onStore } from "../errors.js";
import type { Queue } from "../types.js";
import { pagesMatching } from "./lists.js";
import type { Success, Transactions } from "./transactions.js";

const SUMMED_UP_AT_ONCE = 500;

/** By request. One that has expired or cannot be read has no summary. */
type Summaries = Map<string, { version: number; summary: RequestSummary | undefined }>;

/** Shows pending requests. */
export class Reviews {
  /** Those of the whole queue, which an inbox asks for every second. */
  private summaries: Summaries = new Map();

  constructor(private readonly transactions: Transactions) {}

  private async draw<Drawn>(answer: Success): Promise<Drawn | undefined> {
    if (answer.status !== "review_input") return undefined;
    const module = this.transactions.core.sides.review;
    await module.load();
    try {
      return JSON.parse(new TextDecoder().decode(module.call(answer.input)));
    } catch (cause) {
      throw new GateError("core_failed", `the review could not be built: ${describe(cause)}`, { cause });
    }
  }

  async review(id: string, reveal: boolean): Promise<Review> {
    return (await this.draw(await this.transactions.call({ review: { id, reveal } }))) as Review;
  }

  /** The ids that may still be pending, and what is known of them. */
  private async listed(filter: Filter, now: number): Promise<{ ids: string[]; known: Summaries }> {
    const isWhole = Object.keys(filter).length === 0;
    const ids: string[] = [];
    const known: Summaries = new Map();
    for await (const keys of pagesMatching(this.transactions, "pending", filter)) {
      for (const id of keys) {
        const seen = isWhole ? this.summaries.get(id) : undefined;
        if (seen) known.set(id, seen);
        if (!seen || (seen.summary && seen.summary.expiresAt > now)) ids.push(id);
      }
    }
    if (isWhole) this.summaries = known;
    return { ids, known };
  }

  async queue(filter: Filter, offset: number, limit: number): Promise<Queue> {
    const { transactions } = this;
    await transactions.clock.synchronize();
    const now = transactions.clock.now();
    const { ids, known } = await this.listed(filter, now);
    const queue: Queue = { total: ids.length, requests: [] };
    for (let at = offset; at < ids.length && queue.requests.length < limit; ) {
      const batch = ids.slice(at, at + Math.min(SUMMED_UP_AT_ONCE, Math.ceil(limit) - queue.requests.length));
      const rows = await onStore(() => transactions.store.load(batch, false));
      for (const [index, id] of batch.entries()) {
        const version = rows[index]?.version ?? 0;
        const seen = known.get(id);
        const summary =
          seen?.version === version
            ? seen.summary
            : await this.draw<RequestSummary>(await transactions.call({ summarize: { id, filter } }));
        known.set(id, { version, summary });
        if (summary) queue.requests.push({ ...summary, millisecondsLeft: summary.expiresAt - now });
        else queue.total--;
      }
      at += batch.length;
    }
    return queue;
  }
}
