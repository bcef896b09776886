// The calls of the state machine. `src/wasm/steps.rs` is the other side.

import type { GateError } from "../errors.js";
import type { Linked, Row, Write } from "../stores/store.js";
import { type Answer, readAnswer, readKey } from "./answers.js";
import type { Core, Snapshot } from "./core.js";
import { type Frame, Operation } from "./frame.js";
import { concat } from "./slab.js";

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
  purpose: string | undefined;
  flags: number;
  /** With `MustConfirm` or `MustDeny`. */
  floorReason: string | undefined;
  /** With `HasSecrets`. */
  secrets: readonly string[] | undefined;
}

/** As in `src/wasm/steps.rs`. */
export enum RunFlag {
  DryRun = 1,
  IsFetch = 2,
  IgnoresArgs = 4,
  /** The arguments are an approver's edit, and `awaited` is its request. */
  IsEdited = 8,
  IsFixed = 16,
  OnlyHold = 32,
  MayBeRetry = 64,
  MustConfirm = 128,
  MustDeny = 256,
  HasSecrets = 512,
}

export interface Ballot {
  id: string;
  by: string;
  /** The digest of what was shown, the reason of a rejection, or a note. */
  detail: string;
}

export type DecidingCall = Ballot &
  (
    | { operation: Operation.Challenge | Operation.Reject }
    | { operation: Operation.Approve; typed: string[] | undefined; signature: Uint8Array[] | undefined }
    | { operation: Operation.Resolve; isDone: boolean }
    | { operation: Operation.Edit; tool: string; args: Snapshot; isParsed: boolean }
  );

/** A row that is absent has version 0. Its value is empty then, and when it cannot be decrypted. */
export interface LoadedRow extends Omit<Row, "next"> {
  key: string;
  /** The core can tell the key from the call, so it is not sent. */
  named: boolean;
  /** It was not loaded, so a commit has to check it. */
  guessed?: true;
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
  | DecidingCall
  | { operation: Operation.Find; scope: string; callId: string }
  | { operation: Operation.Review; id: string; history: string | undefined }
  | { operation: Operation.Withdraw; id: string; reason: string }
  | { operation: Operation.View; id: string };

export interface Need {
  keys: string[];
  withArgs: boolean;
  named: boolean;
}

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

const LISTS = [undefined, "pending", "started"] as const;
const TOKEN_LENGTH = 110;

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
    const write: Write = {
      key: readKey(answer, known),
      version: answer.number(),
      value: answer.bytes(),
      keepUntil: answer.number(),
      argsUntil: answer.number(),
      list: undefined,
      target: undefined,
      args: undefined,
    };
    const role = answer.index();
    if (role === 3) write.target = readKey(answer, known);
    else write.list = LISTS[role];
    writes[index] = write;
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

function putRow(input: Frame, { key, version, value, args, named, doubted }: LoadedRow): Frame {
  return input
    .put(named ? undefined : key)
    .putNumber(version)
    .putBytes(value)
    .putBytes(args)
    .putNumber(doubted ? 1 : 0);
}

function beginRun(core: Core, call: RunCall): Frame {
  const { args, tool } = call;
  const input = "value" in args ? core.beginWith(args).put(tool) : core.begin().putBytes(undefined).put(tool);
  if ("error" in args)
    input
      .putNumber(args.error.code === "too_large" ? 1 : 0)
      .put(args.error.message)
      .put(args.redacted);
  input.putNumber(call.flags).put(call.token).put(call.awaited);
  input.put(call.scope).put(call.callId).put(call.requester).put(call.purpose);
  if (call.floorReason !== undefined) input.put(call.floorReason);
  return call.secrets?.reduce((input, secret) => input.put(secret), input).put(undefined) ?? input;
}

function beginDeciding(core: Core, call: DecidingCall): Frame {
  const input =
    call.operation === Operation.Edit
      ? core.beginWith(call.args).put(call.tool).putNumber(+call.isParsed)
      : core.begin();
  input.put(call.id).put(call.by).put(call.detail);
  if (call.operation === Operation.Resolve) return input.putNumber(+call.isDone);
  if (call.operation !== Operation.Approve) return input;
  if (call.typed) for (const text of call.typed) input.put(text);
  input.put(undefined);
  return call.signature?.reduce((input, part) => input.putBytes(part), input) ?? input.put(undefined);
}

const keyOf = (row: LoadedRow) => row.key;

export function argsOfCall(call: Call): Snapshot | undefined {
  const hasArgs = call.operation === Operation.Run || call.operation === Operation.Edit;
  return hasArgs && "value" in call.args ? call.args : undefined;
}

/** Gives the rows that the core still needs, or its decision. */
export function step(core: Core, call: Call, rows: LoadedRow[], now: number): Need | Change {
  const resumes = core.proposer === call;
  let input: Frame;
  if (call.operation === Operation.Run) {
    core.proposer = undefined;
    input = resumes ? core.begin().put(call.awaited) : beginRun(core, call);
  } else if (call.operation === Operation.Finish) input = putRow(core.begin(), call.ticket).put(call.error);
  else if (call.operation === Operation.View) input = core.begin().put(call.id);
  else if (call.operation === Operation.Review) input = core.begin().put(call.id).put(call.history);
  else if (call.operation === Operation.Withdraw) input = core.begin().put(call.id).put(call.reason);
  else if (call.operation === Operation.Find) input = core.begin().put(call.scope).put(call.callId);
  else input = beginDeciding(core, call);
  input.putNumber(now);
  for (const row of rows) putRow(input, row);
  const known = call.operation === Operation.Finish ? [call.ticket.key] : rows.map(keyOf);

  const answer = core.call(resumes ? Operation.Resume : call.operation, input);
  const need = answer.index();
  if (call.operation === Operation.Run) core.proposer = call;
  if (need === 0) return readChange(core, answer, known, argsOfCall(call));
  const keys = new Array<string>(answer.index());
  for (let index = 0; index < keys.length; index++) keys[index] = readKey(answer, known);
  return { keys, withArgs: need === 2, named: false };
}

export function relink(core: Core, chain: string, head: Uint8Array | undefined, lines: Uint8Array[]): Linked {
  const text = concat(lines);
  const input = core.begin().put(chain).putBytes(head).putBytes(text);
  return keep(readLog(core.call(Operation.Relink, input)));
}
