// The outcomes of the state machine. `Output::outcome` in `src/wasm/steps.rs` is the other side.

import type { GateError } from "../errors.js";
import type { Write } from "../stores/store.js";
import type {
  Approval,
  ApprovalRequest,
  BlockCode,
  Blocked,
  Challenge,
  Classification,
  Edited,
  Json,
  Pending,
  UnknownOutcome,
} from "../types.js";
import { type Core, readError, type Snapshot } from "./core.js";
import type { Frame } from "./frame.js";
import type { LoadedRow } from "./steps.js";

export type Answer =
  | { status: "nothing" }
  | { status: "execute"; ticket: LoadedRow; lane: "read" | "allow" | "confirm"; argsJson: string | undefined }
  | { status: "pending"; version: number; pending: Pending; opened: boolean }
  | Blocked
  | (Classification & { status: "dry_run"; digest: string })
  | { status: "edited"; id: string; argsJson: string; isParsed: boolean; edited: Edited }
  | { status: "challenge"; challenge: Challenge }
  | (Approval & { status: "approved" })
  | { status: "short"; approval: Approval }
  | { status: "need_history"; fingerprint: string }
  | { status: "dossier"; bytes: Uint8Array }
  | { status: "viewed"; request: ApprovalRequest }
  | { status: "started"; request: UnknownOutcome }
  | { status: "found"; id: string }
  | { status: "refused"; error: GateError };

const LANES = ["read", "allow", "confirm", "deny"] as const;
const NOTHING: Answer = { status: "nothing" };

export function readRuling(answer: Frame): Classification {
  return { lane: LANES[answer.number()] ?? "deny", rule: answer.text(), reason: answer.text() };
}

/** `known`: the keys that the call and its answer have named so far. */
export function readKey(answer: Frame, known: string[]): string {
  const index = answer.index();
  if (index === known.length) known.push(answer.text());
  return known[index] as string;
}

function readRequest(answer: Frame, known: string[], args: Json): ApprovalRequest {
  const request: ApprovalRequest = {
    id: readKey(answer, known),
    digest: answer.text(),
    tool: answer.text(),
    args,
    rule: answer.text(),
    reason: answer.text(),
    createdAt: answer.number(),
    expiresAt: answer.number(),
  };
  const destination = answer.optional();
  const scope = answer.optional();
  const callId = answer.optional();
  const requester = answer.optional();
  const purpose = answer.optional();
  if (destination) request.destination = destination;
  if (scope) request.scope = scope;
  if (callId) request.callId = callId;
  if (requester) request.requester = requester;
  if (purpose) request.purpose = purpose;
  return request;
}

export function readAnswer(
  core: Core,
  answer: Frame,
  known: string[],
  writes: Write[],
  args: Snapshot | undefined,
): Answer {
  switch (answer.index()) {
    case 1: {
      const { key, version, value } = writes[writes.length - 1] as Write;
      return {
        status: "execute",
        ticket: { key, version, value, args: undefined, named: false },
        lane: answer.index() === 1 ? "confirm" : "allow",
        argsJson: answer.optional(),
      };
    }
    case 2: {
      const ticket = { key: readKey(answer, known), version: 0, value: answer.bytes(), args: undefined, named: false };
      return { status: "execute", ticket, lane: "read", argsJson: undefined };
    }
    case 3: {
      const version = answer.number();
      const request = readRequest(answer, known, args?.value ?? null);
      const pending: Pending = { status: "pending", request, reason: core.pendingReason };
      return { status: "pending", version, pending, opened: answer.index() === 1 };
    }
    case 4: {
      const blocked: Blocked = { status: "blocked", code: answer.text() as BlockCode, reason: answer.text() };
      const outcome = answer.optional() as Blocked["outcome"];
      return outcome ? { ...blocked, outcome } : blocked;
    }
    case 5:
      return { status: "dry_run", ...readRuling(answer), digest: answer.text() };
    case 6:
      return { status: "approved", token: answer.text() };
    case 7:
      return { status: "viewed", request: readRequest(answer, known, JSON.parse(answer.text())) };
    case 8:
      return { status: "refused", error: readError(answer) };
    case 9: {
      const [id, argsJson, isParsed] = [readKey(answer, known), answer.text(), answer.index() === 1];
      return { status: "edited", id, argsJson, isParsed, edited: { by: answer.text(), reason: answer.text() } };
    }
    case 10: {
      const message = answer.bytes().slice();
      const passkey = () => ({ id: answer.text(), rpId: answer.text(), origin: answer.text() });
      return { status: "challenge", challenge: { message, passkeys: Array.from({ length: answer.index() }, passkey) } };
    }
    case 11:
      return { status: "short", approval: { status: "pending", remaining: answer.number() } };
    case 12:
      return { status: "need_history", fingerprint: answer.text() };
    case 13:
      return { status: "dossier", bytes: answer.bytes() };
    case 14: {
      const { args, rule, reason, expiresAt, ...request } = readRequest(answer, known, null);
      return { status: "started", request };
    }
    case 15:
      return { status: "found", id: readKey(answer, known) };
    default:
      return NOTHING;
  }
}
