import type { Filter, Lane } from "../../generated/protocol.js";
import type { ErrorCode } from "../outcomes.js";

export interface AuditEntry {
  v: 1;
  chain: string;
  seq: number;
  at: number;
  event:
    | "requested"
    | "held"
    | "signed"
    | "approved"
    | "edited"
    | "reopened"
    | "rejected"
    | "refused"
    | "expired"
    | "started"
    | "finished"
    | "suspended"
    | "doubted"
    | "resolved"
    | "blocked"
    | "dry_run"
    | "retention"
    | "resumed";
  tool?: string;
  request?: string;
  /** A keyed hash of the action: equal for equal actions, and useless for guessing one. */
  fingerprint?: string;
  destination?: string;
  scope?: string;
  callId?: string;
  requester?: string;
  lane?: Lane;
  rule?: string;
  by?: string;
  code?: ErrorCode;
  reason?: string;
  outcome?: "done" | "failed";
  /** The name and code of what the tool threw. Its message could hold a secret. */
  error?: string;
  /** The request that an edit made. */
  replacement?: string;
  head?: string;
  key: string;
  prev: string;
  mac: string;
}

export interface AuditQuery extends Filter {
  /** Words that an entry must all hold, in any letter case. */
  text?: string | undefined;
  limit?: number | undefined;
  cursor?: string | undefined;
}

export interface AuditPage {
  /** Newest first. There may be none although older entries match. */
  entries: AuditEntry[];
  /** Pass it back to go on, until there is none. */
  cursor: string | undefined;
}

export type AuditReport = { ok: true; entries: number } | { ok: false; problem: string };
