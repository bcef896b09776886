// The requests in a store's two lists.

import { Operation } from "./core/frame.js";
import { fromStore } from "./errors.js";
import type { Ledger } from "./ledger.js";
import type { List } from "./stores/store.js";
import type { ApprovalRequest, UnknownOutcome } from "./types.js";

async function* viewed(ledger: Ledger, list: List) {
  for await (const id of fromStore(() => ledger.store.list(list)))
    yield (await ledger.transact({ operation: Operation.View, id })).answer;
}

export async function* pending(ledger: Ledger): AsyncGenerator<ApprovalRequest> {
  for await (const answer of viewed(ledger, "pending")) if (answer.status === "viewed") yield answer.request;
}

export async function* unknown(ledger: Ledger): AsyncGenerator<UnknownOutcome> {
  for await (const answer of viewed(ledger, "started")) if (answer.status === "started") yield answer.request;
}
