// The requests in a store's lists.

import type { Filter, List } from "../../generated/protocol.js";
import { fromStore } from "../errors.js";
import type { ApprovalRequest, UnknownOutcome } from "../outcomes.js";
import { pagesOf } from "../stores/common.js";
import type { Transactions } from "./transactions.js";

/** The keys of the rows that may match, a page at a time. */
export function pagesMatching({ core, store }: Transactions, list: List, filter: Filter): AsyncGenerator<string[]> {
  return fromStore(() => pagesOf(store, list, core.query("labels", filter)));
}

async function* viewed(transactions: Transactions, list: List, filter: Filter) {
  for await (const keys of pagesMatching(transactions, list, filter))
    for (const id of keys) yield await transactions.call({ view: { id, filter } });
}

export async function* pending(transactions: Transactions, filter: Filter): AsyncGenerator<ApprovalRequest> {
  for await (const answer of viewed(transactions, "pending", filter))
    if (answer.status === "viewed") yield { ...answer.request, args: JSON.parse(answer.argsJson) };
}

export async function* unknown(transactions: Transactions, filter: Filter): AsyncGenerator<UnknownOutcome> {
  for await (const answer of viewed(transactions, "started", filter)) {
    if (answer.status !== "started") continue;
    const { rule, reason, expiresAt, ...request } = answer.request;
    yield request;
  }
}
