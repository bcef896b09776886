// The requests in a store's two lists.

import { fromStore } from "../errors.js";
import type { List } from "../stores/store.js";
import type { ApprovalRequest, UnknownOutcome } from "../types.js";
import { Operation } from "../wasm/frame.js";
import type { Transactions } from "./transactions.js";

async function* viewed(transactions: Transactions, list: List) {
  for await (const id of fromStore(() => transactions.store.list(list)))
    yield (await transactions.transact({ operation: Operation.View, id })).answer;
}

export async function* pending(transactions: Transactions): AsyncGenerator<ApprovalRequest> {
  for await (const answer of viewed(transactions, "pending")) if (answer.status === "viewed") yield answer.request;
}

export async function* unknown(transactions: Transactions): AsyncGenerator<UnknownOutcome> {
  for await (const answer of viewed(transactions, "started")) if (answer.status === "started") yield answer.request;
}
