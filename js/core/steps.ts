// The calls of the state machine. `src/wasm/steps.rs` is the other side.

import type { GateError } from "../errors.js";
import { concat } from "../slab.js";
import type { Linked, Row, Write } from "../stores/store.js";
import type { ApprovalRequest, BlockCode, Blocked, Classification, Json, Pending } from "../types.js";
import { type Core, readError, type Snapshot } from "./core.js";
import { type Frame, Operation } from "./frame.js";

/** Why the host could not make a snapshot. */
export interface Fault {
  error: GateError;
  /** For the audit, when the message may quote an argument. */
  redacted?: string;
}

export interface RunCall {
  operation: Operation.Run;
  tool: string;
  args: Snapshot | Fault;
  token: string | undefined;
  awaited: string | undefined;
  scope: string | undefined;
  callId: string | undefined;
  requester: string | undefined;
  dryRun: boolean;
  isFetch: boolean;
}

/** A row that is absent has version 0. Its value is empty then, and when it cannot be decrypted. */
export interface LoadedRow extends Row {
  key: string;
  /** The core can tell the key from the call, so it is not sent. */
  named: boolean;
}

export interface FinishCall {
  operation: Operation.Finish;
  /** The row as it was written at the start. A read has none, so its ticket has version 0. */
  ticket: LoadedRow;
  error: string | undefined;
}

export type Call =
  | RunCall
  | FinishCall
  | { operation: Operation.Approve | Operation.Reject; id: string; by: string; detail: string | undefined }
  | { operation: Operation.View; id: string };

export interface Need {
  keys: string[];
  withArgs: boolean;
  named: boolean;
}

export type Answer =
  | { status: "nothing" }
  | { status: "execute"; ticket: LoadedRow; lane: "read" | "allow" | "confirm"; argsJson: string | undefined }
  | { status: "pending"; version: number; pending: Pending }
  | Blocked
  | (Classification & { status: "dry_run"; digest: string })
  | { status: "approved"; token: string }
  | { status: "viewed"; request: ApprovalRequest }
  | { status: "refused"; error: GateError };

/** Entries that the core linked on a guess. The bytes lie in wasm memory until its next call. */
export interface Log extends Linked {
  /** They are in place only after a head that begins with these bytes. */
  follows: Uint8Array;
}

export interface Change {
  keys: undefined;
  writes: Write[];
  log: Log;
  answer: Answer;
}

const LANES = ["read", "allow", "confirm", "deny"] as const;
const TOKEN_LENGTH = 110;
const NOTHING: Answer = { status: "nothing" };

export function readRuling(answer: Frame): Classification {
  return { lane: LANES[answer.number()] ?? "deny", rule: answer.text(), reason: answer.text() };
}

/** `known`: the keys that the call and its answer have named so far. */
function readKey(answer: Frame, known: string[]): string {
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
  if (destination) request.destination = destination;
  if (scope) request.scope = scope;
  if (callId) request.callId = callId;
  if (requester) request.requester = requester;
  return request;
}

function readAnswer(core: Core, answer: Frame, known: string[], writes: Write[], args: Snapshot | undefined): Answer {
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
      return { status: "pending", version, pending: { status: "pending", request, reason: core.pendingReason } };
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
    default:
      return NOTHING;
  }
}

function readLog(answer: Frame): Log {
  return {
    lines: answer.inPlace(),
    seq: answer.number(),
    head: answer.window(answer.index(), 44),
    follows: answer.window(answer.index(), 24),
  };
}

/** Copies a log out of wasm memory. */
export function keep(log: Log): Log {
  return { lines: log.lines.slice(), seq: log.seq, head: log.head.slice(), follows: log.follows.slice() };
}

export function follows(log: Log, head: Uint8Array | undefined): boolean {
  if (!head) return false;
  const expected = log.follows;
  for (let index = 0; index < 24; index++) if (head[index] !== expected[index]) return false;
  return true;
}

function readChange(core: Core, answer: Frame, known: string[], args: Snapshot | undefined): Change {
  const writes = new Array<Write>(answer.index());
  for (let index = 0; index < writes.length; index++) {
    writes[index] = {
      key: readKey(answer, known),
      version: answer.number(),
      value: answer.bytes(),
      keepUntil: answer.number(),
      pending: answer.index() === 1,
      argsUntil: answer.number(),
      args: undefined,
    };
  }
  return { keys: undefined, writes, log: readLog(answer), answer: readAnswer(core, answer, known, writes, args) };
}

/** The row that a call will surely need. Loading it first saves asking the core. */
export function requestNamedBy(call: Call): string | undefined {
  if (call.operation === Operation.Approve) return call.id.length === 32 ? call.id : undefined;
  return call.operation === Operation.Run && call.token?.length === TOKEN_LENGTH && !call.awaited
    ? call.token.slice(4, 36)
    : undefined;
}

function putRow(input: Frame, { key, version, value, args, named }: LoadedRow): Frame {
  return input
    .put(named ? undefined : key)
    .putNumber(version)
    .putBytes(value)
    .putBytes(args);
}

function beginRun(core: Core, call: RunCall): Frame {
  const { args, tool } = call;
  const input = "value" in args ? core.beginWith(args).put(tool) : core.begin().putBytes(undefined).put(tool);
  if ("error" in args)
    input
      .putNumber(args.error.code === "too_large" ? 1 : 0)
      .put(args.error.message)
      .put(args.redacted);
  input.put(call.token).put(call.awaited).put(call.scope).put(call.callId).put(call.requester);
  return input.putNumber(call.dryRun ? 1 : 0).putNumber(call.isFetch ? 1 : 0);
}

const keyOf = (row: LoadedRow) => row.key;

export function argsOfCall(call: Call): Snapshot | undefined {
  return call.operation === Operation.Run && "value" in call.args ? call.args : undefined;
}

/** Gives the rows that the core still needs, or its decision. */
export function step(core: Core, call: Call, rows: LoadedRow[], now: number): Need | Change {
  const resumes = core.proposer === call;
  let input: Frame;
  if (call.operation === Operation.Run) {
    core.proposer = undefined;
    input = resumes ? core.begin() : beginRun(core, call);
  } else if (call.operation === Operation.Finish) input = putRow(core.begin(), call.ticket).put(call.error);
  else if (call.operation === Operation.View) input = core.begin().put(call.id);
  else input = core.begin().put(call.id).put(call.by).put(call.detail);
  input.putNumber(now);
  for (const row of rows) putRow(input, row);
  const known = call.operation === Operation.Finish ? [call.ticket.key] : rows.map(keyOf);

  const answer = core.call(resumes ? Operation.Resume : call.operation, input);
  const need = answer.index();
  if (need === 0) return readChange(core, answer, known, argsOfCall(call));
  if (call.operation === Operation.Run) core.proposer = call;
  const keys = new Array<string>(answer.index());
  for (let index = 0; index < keys.length; index++) keys[index] = readKey(answer, known);
  return { keys, withArgs: need === 2, named: false };
}

export function relink(core: Core, chain: string, head: Uint8Array | undefined, lines: Uint8Array[]): Linked {
  const text = concat(lines);
  const input = core.begin().put(chain).putBytes(head).putBytes(text);
  return keep(readLog(core.call(Operation.Relink, input)));
}
