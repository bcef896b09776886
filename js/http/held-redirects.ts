// Calls whose first request was sent and whose redirect is held. A retry goes on from the redirect.

import type { HttpReply } from "../../generated/protocol.js";
import type { ApprovalRequest } from "../outcomes.js";

const MOST_CALLS = 1000;

/** How far a call has come. It holds no body, since a retry brings the same one. */
export interface Progress {
  /** The redirects so far. */
  replies: HttpReply[];
  /** The latest of them. */
  response: Response | undefined;
  /** The tokens that their requests have spent. */
  tokens: string[];
}

export class HeldRedirects {
  private readonly calls = new Map<string, Progress & { until: number }>();

  get isEmpty(): boolean {
    return this.calls.size === 0;
  }

  /** Keeps `progress` for as long as `held` can wait. */
  keep(call: string, progress: Progress, held: ApprovalRequest): void {
    this.calls.delete(call);
    this.calls.set(call, { ...progress, until: Date.now() + held.expiresAt - held.createdAt });
    for (const [oldest, { until }] of this.calls) {
      if (this.calls.size <= MOST_CALLS && until > Date.now()) break;
      this.calls.delete(oldest);
    }
  }

  find(call: string): Progress | undefined {
    const found = this.calls.get(call);
    return found && found.until > Date.now() ? found : undefined;
  }

  forget(call: string): void {
    this.calls.delete(call);
  }
}
