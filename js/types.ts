import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Lane, Policy } from "../generated/policy.js";
import type { RequestSummary, Review } from "../generated/review-model.js";
import type { ErrorCode, GateError } from "./errors.js";
import type { Awaitable, Store } from "./stores/store.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export interface Action<Args = unknown> {
  tool: string;
  /** A JSON value. Default: `{}`. */
  args?: Args;
  /** The arguments as the JSON text that a model wrote, in place of `args`. */
  argsJson?: string;
}

export interface Classification {
  lane: Lane;
  reason: string;
  /** The place in the policy that decided, such as `tools.refund.rules[1]`. */
  rule: string;
}

export interface ApprovalRequest {
  id: string;
  /** Hand this to `approve` once the request has been shown. */
  digest: string;
  tool: string;
  args: Json;
  rule: string;
  /** Why the gate asks. */
  reason: string;
  createdAt: number;
  expiresAt: number;
  destination?: string;
  scope?: string;
  callId?: string;
  requester?: string;
  /** What the agent says that the action is for. Nothing has checked it. */
  purpose?: string;
}

export type BlockCode =
  | "unknown_tool"
  | "denied"
  | "invalid_action"
  | "too_large"
  | "malformed_token"
  | "bad_signature"
  | "unknown_token"
  | "action_mismatch"
  | "expired"
  | "already_used"
  | "rejected";

/** Names the audit entry that was stored before the action started. */
export interface Receipt {
  chain: string;
  seq: number;
}

/** An approver changed the action, and the outcome is that of the changed one. */
export interface Edited {
  by: string;
  /** A sentence for the model that says what changed. */
  reason: string;
}

export interface Done<Value = unknown, Args = unknown> {
  status: "done";
  value: Value;
  args: Args;
  receipt: Receipt;
  edited?: Edited;
  /** The action ran, but its result could not be stored yet. The gate keeps trying. */
  unrecorded?: GateError;
}

export interface Pending {
  status: "pending";
  request: ApprovalRequest;
  /** A sentence for the model. */
  reason: string;
  edited?: Edited;
}

export interface Blocked {
  status: "blocked";
  code: BlockCode;
  /** A sentence for the model. */
  reason: string;
  /** With `already_used`: how the one execution ended. */
  outcome?: "done" | "failed" | "unknown";
  edited?: Edited;
}

export interface DryRun<Args = unknown> extends Classification {
  status: "dry_run";
  digest: string;
  args: Args;
}

export type Outcome<Value = unknown, Args = unknown> = Done<Value, Args> | Pending | Blocked | DryRun<Args>;

export interface ExecutionContext {
  /** Unique to this execution. Pass it to a service that drops duplicates. */
  idempotencyKey: string;
  /** `confirm` if a person approved it. */
  lane: Exclude<Lane, "deny">;
  signal: AbortSignal | undefined;
  edited: Edited | undefined;
}

export type Execute<Args, Value> = (args: Args, context: ExecutionContext) => Value;

type Bytes = ArrayBuffer | ArrayBufferView;

/** The `response` of the credential that `navigator.credentials.get` gives. */
export interface Assertion {
  signature: Bytes;
  authenticatorData: Bytes;
  clientDataJSON: Bytes;
}

export interface Challenge {
  /** The bytes to sign with Ed25519, or to give a passkey as its challenge. */
  message: Uint8Array<ArrayBuffer>;
  /** The approver's passkeys. `id` is in base64url. */
  passkeys: { id: string; rpId: string; origin: string }[];
}

export type Sign = (
  message: Challenge["message"],
  context: Pick<Challenge, "passkeys">,
) => Awaitable<Bytes | Assertion>;

/** Who decides, and the digest of what they were shown. */
export interface Shown {
  by: string;
  digest: string;
}

export interface Approve extends Shown {
  /** What the approver typed, for each field of the review's `retype`. */
  typed?: Record<string, string> | undefined;
  /** Called if the request needs a signature. */
  sign?: Sign | undefined;
}

export interface Reject {
  by: string;
  /** The model reads it. */
  reason?: string | undefined;
}

/** An action that has started and has no result: it is still running, or its process died. */
export type UnknownOutcome = Omit<ApprovalRequest, "args" | "rule" | "reason" | "expiresAt" | "purpose">;

export interface Resolution {
  by: string;
  /** `failed` also stands for an action that never took effect. */
  outcome: "done" | "failed";
  note?: string | undefined;
}

export interface Edit extends Shown, Omit<Action, "tool"> {}

export interface Decision extends Omit<Approve, "digest">, Reject {
  approved: boolean;
}

/**
 * Shows a request to an approver while `run` waits. Return the decision, or return nothing and let it
 * arrive by `approve` or `reject`, from any process. `signal` aborts when the wait is over.
 */
export type Ask = (
  request: ApprovalRequest,
  context: { signal: AbortSignal; gate: Gate },
  // biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing must be accepted
) => Awaitable<Decision | void>;

/** Called when a request begins to wait. The review's secrets are masked. */
export type Notify = (review: Review) => unknown;

export interface Queue {
  total: number;
  requests: RequestSummary[];
}

export interface CallOptions {
  token?: string | undefined;
  /** One user's conversation or job. An approval is worthless in any other. */
  scope?: string | undefined;
  /** Names one tool call within its scope. */
  callId?: string | undefined;
  /** Who is asking. Where the policy names approvers, this person cannot be one. */
  requester?: string | undefined;
  /** What the agent says that the action is for. The approver sees it as an unverified claim. */
  purpose?: string | undefined;
  /** Values to mask wherever they occur in the arguments, like those of a field named `password`. */
  secrets?: readonly string[] | undefined;
  /** `unknown`: an error of `execute` does not show that the action had no effect, so its outcome stays open. */
  ifThrown?: "failed" | "unknown" | ((error: unknown) => "failed" | "unknown" | "suspended") | undefined;
  dryRun?: boolean | undefined;
  /** Asks or refuses even where the policy would not. The audit keeps the reason. */
  floor?: { lane: "confirm" | "deny"; reason: string } | undefined;
  /** `false`: an approver cannot change the arguments. */
  editable?: boolean | undefined;
  /** Checks an approver's edit, where the arguments themselves have already been parsed. Default: `schema`. */
  editSchema?: StandardSchemaV1 | undefined;
  /** In a scope, the first repeat of an action that has just run is `already_used`, and only the next one asks. */
  mayBeRetry?: boolean | undefined;
  signal?: AbortSignal | undefined;
  ask?: Ask | undefined;
}

export type FetchOptions = Omit<CallOptions, "signal">;

export type Secret = string | Uint8Array;

export interface GateOptions {
  policy: Policy;
  store: Store;
  /** 32 or more random bytes, or a key ring with the newest first. Optional only with `memoryStore()`. */
  secret?: Secret | readonly Secret[] | undefined;
  /** Unix time in milliseconds, or `"store"` for the time of the store's server. Default: `Date.now`. */
  clock?: (() => number) | "store" | undefined;
  ask?: Ask | undefined;
  notify?: Notify | undefined;
}

export type Approval =
  { status: "approved"; token: string } | { status: "pending"; remaining: number; token?: undefined };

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
    | "doubted"
    | "resolved"
    | "blocked"
    | "dry_run"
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

export interface AuditQuery {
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

type Input<Schema extends StandardSchemaV1> = StandardSchemaV1.InferInput<Schema>;
type Output<Schema extends StandardSchemaV1> = StandardSchemaV1.InferOutput<Schema>;

export type Wrapped<Args, Value> = (
  ...call: undefined extends Args ? [args?: Args, options?: CallOptions] : [args: Args, options?: CallOptions]
) => Promise<Awaited<Value>>;

/** What the policy lets a shell tool's commands reach. */
export interface Confinement {
  readable: string[];
  /** Like `network`, only for a command that is not a read. */
  writable: string[];
  network: boolean;
  protects(path: string): boolean;
}

export interface Gate {
  /** The policy's answer, with no side effect. An invalid action is in the `deny` lane. */
  classify(action: Action): Classification;
  /** Hex SHA-256 of the RFC 8785 text of `{ args, tool, v: 1 }`. */
  digest(action: Action): string;
  run<Schema extends StandardSchemaV1, Value>(
    action: Action,
    execute: Execute<Output<Schema>, Value>,
    options: CallOptions & { schema: Schema },
  ): Promise<Outcome<Awaited<Value>, Output<Schema>>>;
  run<Args, Value>(
    action: Action<Args>,
    execute: Execute<Args, Value>,
    options?: CallOptions,
  ): Promise<Outcome<Awaited<Value>, Args>>;
  /** Opens or finds the request, if the call has to wait for one. It never runs or spends anything. */
  hold(action: Action, options?: CallOptions & { schema?: StandardSchemaV1 }): Promise<Pending | undefined>;
  /** The id of a call's request, in whatever state. */
  find(call: { scope: string; callId: string }): Promise<string | undefined>;
  /** A tool's lane, unless that depends on its arguments. */
  laneOf(tool: string): Lane | undefined;
  /** Throws unless the request is pending and `digest` is its own. */
  approve(id: string, decision: Approve): Promise<Approval>;
  reject(id: string, decision: Reject): Promise<void>;
  /** Ends a request that has not started, as if it had expired. Unlike a rejection, it lets the action be asked again. */
  withdraw(id: string, reason: string): Promise<void>;
  /** Gives a new request with other arguments. Once approved, it runs in place of the old one. */
  edit(id: string, edit: Edit): Promise<ApprovalRequest>;
  /** What `sign` would be given, for a signer that is elsewhere. Nothing if no signature is needed. */
  challenge(id: string, shown: Shown): Promise<Challenge | undefined>;
  /** What to show an approver. Throws unless the request is pending. */
  review(id: string, options?: { reveal?: boolean | undefined }): Promise<Review>;
  /** A pending request with its arguments as they are, secrets and all. */
  request(id: string): Promise<ApprovalRequest>;
  /** Requests that wait for a decision, oldest first. */
  pending(): AsyncIterable<ApprovalRequest>;
  /** One page of them, summed up for a list. */
  queue(page?: { offset?: number; limit?: number }): Promise<Queue>;
  /** Side effects that have started and have no result. */
  unknown(): AsyncIterable<UnknownOutcome>;
  /** Records how one of them really ended. It never runs again under its approval. */
  resolve(id: string, resolution: Resolution): Promise<void>;
  audit(): AsyncIterable<AuditEntry>;
  searchAudit(query?: AuditQuery): Promise<AuditPage>;
  /** Checks the stored audit, or a copy of its entries or lines. A copy is held to `checkpoint`, or else to the store's heads. */
  verifyAudit(
    copy?: Iterable<AuditEntry | string> | AsyncIterable<AuditEntry | string>,
    options?: { checkpoint?: string | undefined },
  ): Promise<AuditReport>;
  /** The store's heads as text to keep elsewhere, by which `verifyAudit` notices an emptied or restored store. */
  checkpoint(): Promise<string>;
  /** `fn` behind the gate. A call that does not run throws a `GateError` with its `outcome`. */
  wrap<Schema extends StandardSchemaV1, Value>(
    tool: string,
    fn: Execute<Output<Schema>, Value>,
    options: CallOptions & { schema: Schema },
  ): Wrapped<Input<Schema>, Value>;
  wrap<Args, Value>(tool: string, fn: Execute<Args, Value>, options?: CallOptions): Wrapped<Args, Value>;
  /** `fetch` behind the gate, as the tool `fetch`. */
  fetch(input: string | URL | Request, init?: RequestInit, options?: FetchOptions): Promise<Response>;
  /** For a sandbox around a tool with `inspect: "shell"`. */
  confinement(tool: string): Confinement;
  /** Ends waits, lets running actions finish, writes everything, and closes the store. */
  close(): Promise<void>;
}
