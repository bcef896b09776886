// The gate's calls, and what they take.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Policy } from "../generated/policy.js";
import type { Classification, Edited, Filter, Lane, Passkey, RunOptions } from "../generated/protocol.js";
import type { RequestSummary, Review } from "../generated/review-model.js";
import type { AuditEntry, AuditPage, AuditQuery, AuditReport } from "./audit/types.js";
import type { ApprovalRequest, Outcome, Pending, UnknownOutcome } from "./outcomes.js";
import type { Awaitable, Store } from "./stores/store.js";

export interface Action<Args = unknown> {
  tool: string;
  /** A JSON value. Default: `{}`. */
  args?: Args;
  /** The arguments as the JSON text that a model wrote, in place of `args`. */
  argsJson?: string;
}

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
  passkeys: Passkey[];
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

/** The options of `run` and `wrap`: those that the core acts on, and those that only a host can. */
export interface CallOptions extends RunOptions {
  /**
   * How an error of `execute` is recorded, or a function that says so for each error. With `unknown` it does not show
   * that the action had no effect. With `suspended` the execution has only paused, and the same call may continue it.
   */
  ifThrown?: "failed" | "unknown" | ((error: unknown) => "failed" | "unknown" | "suspended") | undefined;
  /** Checks an approver's edit, where the arguments themselves have already been parsed. Default: `schema`. */
  editSchema?: StandardSchemaV1 | undefined;
  /** Aborts the call before it is decided or while it waits, and is handed to `execute`. */
  signal?: AbortSignal | undefined;
  /** Takes the place of the gate's own. */
  ask?: Ask | undefined;
}

export type FetchOptions = Omit<CallOptions, "signal" | "editSchema">;

export interface Retention {
  /** Who changes it. */
  by: string;
  /** For how long entries are kept. `Infinity` keeps them for ever. */
  auditSeconds: number;
}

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

/** An approval gate. Make one with `createGate`. */
export interface Gate {
  /**
   * Gives the policy's answer, with no side effect. An invalid action is in the `deny` lane.
   * @example
   * gate.classify({ tool: "read_file", args: { path: "a.txt" } }).lane; // "read"
   */
  classify(action: Action): Classification;
  /**
   * Gives the hex SHA-256 of the RFC 8785 text of `{ args, tool, v: 1 }`. It throws for an invalid action.
   * @example
   * gate.digest({ tool: "refund", args: { amount: 30 } }) === request.digest;
   */
  digest(action: Action): string;
  /**
   * Calls `execute` if the policy or an approver lets the action run, and says what happened.
   *
   * @param execute Gets the gate's own copy of the arguments. What it throws is audited and thrown again.
   * @example
   * const outcome = await gate.run({ tool: "refund", args }, refund, { scope: chatId, schema });
   * if (outcome.status !== "done") tellTheModel(outcome.reason);
   */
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
  /**
   * Opens or finds the request, if the call has to wait for one. It never runs, spends or waits for anything.
   * @example
   * const mustPause = (await gate.hold(action, { scope, callId })) !== undefined;
   */
  hold(action: Action, options?: CallOptions & { schema?: StandardSchemaV1 }): Promise<Pending | undefined>;
  /**
   * Gives the id of a call's request, in whatever state it is.
   * @example
   * const id = await gate.find({ scope: chatId, callId });
   */
  find(call: { scope: string; callId: string }): Promise<string | undefined>;
  /**
   * Gives a tool's lane, unless that depends on its arguments.
   * @example
   * const offered = tools.filter(({ name }) => gate.laneOf(name) !== "deny");
   */
  laneOf(tool: string): Lane | undefined;
  /**
   * Throws `invalid_policy` if an entry restricts a misspelling of one of these tools, and a pattern lets the tool run.
   * @example
   * gate.checkTools(Object.keys(tools));
   */
  checkTools(names: readonly string[]): void;
  /**
   * Approves a request. It throws unless the request is pending and `digest` is its own.
   * @example
   * const { token } = await gate.approve(request.id, { by: user.name, digest: request.digest });
   */
  approve(id: string, decision: Approve): Promise<Approval>;
  /**
   * Rejects a pending request, and with it the same action anywhere in its scope.
   * @example
   * await gate.reject(request.id, { by: user.name, reason: "wrong customer" });
   */
  reject(id: string, decision: Reject): Promise<void>;
  /**
   * Ends a request that has not started, as if it had expired. Unlike a rejection, it lets the action be asked again.
   * @example
   * await gate.withdraw(request.id, "the user closed the chat");
   */
  withdraw(id: string, reason: string): Promise<void>;
  /**
   * Gives a new request with other arguments. Once that is approved, it runs in place of the old one.
   * @example
   * const edited = await gate.edit(id, { by: user.name, digest, args: { amount: 20 } });
   */
  edit(id: string, edit: Edit): Promise<ApprovalRequest>;
  /**
   * Gives what `sign` would be given, for a signer that is elsewhere, or nothing if no signature is needed.
   * @example
   * const challenge = await gate.challenge(id, { by: "lee", digest });
   */
  challenge(id: string, shown: Shown): Promise<Challenge | undefined>;
  /**
   * Gives what to show an approver. It throws unless the request is pending.
   * @example
   * const { fields, warnings, digest } = await gate.review(id);
   */
  review(id: string, options?: { reveal?: boolean | undefined }): Promise<Review>;
  /**
   * Gives a pending request with its arguments as they are, secrets and all.
   * @example
   * const { tool, args } = await gate.request(id);
   */
  request(id: string): Promise<ApprovalRequest>;
  /**
   * Lists the requests that wait for a decision, oldest first.
   * @example
   * for await (const request of gate.pending({ scope: chatId })) show(request);
   */
  pending(filter?: Filter): AsyncIterable<ApprovalRequest>;
  /**
   * Gives one page of the waiting requests, each summed up for a list.
   * @example
   * const { total, requests } = await gate.queue({ tool: "refund", limit: 20 });
   */
  queue(page?: Filter & { offset?: number; limit?: number }): Promise<Queue>;
  /**
   * Lists the side effects that have started and have no result.
   * @example
   * for await (const { id, tool } of gate.unknown()) console.log(id, tool);
   */
  unknown(filter?: Filter): AsyncIterable<UnknownOutcome>;
  /**
   * Records how an action with an unknown outcome really ended. It never runs again under its approval.
   * @example
   * await gate.resolve(id, { by: "kim", outcome: "done", note: "the bank has it" });
   */
  resolve(id: string, resolution: Resolution): Promise<void>;
  /**
   * Lists the audit's entries, oldest first.
   * @example
   * for await (const entry of gate.audit({ scope: chatId })) console.log(entry.event);
   */
  audit(filter?: Filter): AsyncIterable<AuditEntry>;
  /**
   * Searches the audit from its newest entry back.
   * @example
   * const { entries, cursor } = await gate.searchAudit({ text: "rejected", tool: "refund" });
   */
  searchAudit(query?: AuditQuery): Promise<AuditPage>;
  /**
   * Checks the stored audit, or a copy of its entries or lines.
   * A copy is held to `checkpoint`, or else to the store's heads.
   * @example
   * const report = await gate.verifyAudit();
   * if (!report.ok) alert(report.problem);
   */
  verifyAudit(
    copy?: Iterable<AuditEntry | string> | AsyncIterable<AuditEntry | string>,
    options?: { checkpoint?: string | undefined },
  ): Promise<AuditReport>;
  /**
   * Gives the store's heads as text to keep elsewhere, by which `verifyAudit` notices an emptied or restored store.
   * @example
   * await writeFile("monday.checkpoint", await gate.checkpoint());
   */
  checkpoint(): Promise<string>;
  /**
   * Changes how long the store keeps audit entries, for every gate that uses it. The change is audited.
   * @example
   * await gate.setRetention({ by: "kim", auditSeconds: 90 * 86_400 });
   */
  setRetention(retention: Retention): Promise<void>;
  /**
   * Puts `fn` behind the gate. A call that does not run throws a `GateError` with its `outcome`.
   * @example
   * const refund = gate.wrap("refund", sendRefund, { schema, scope: chatId });
   * await refund({ amount: 30 });
   */
  wrap<Schema extends StandardSchemaV1, Value>(
    tool: string,
    fn: Execute<Output<Schema>, Value>,
    options: CallOptions & { schema: Schema },
  ): Wrapped<Input<Schema>, Value>;
  wrap<Args, Value>(tool: string, fn: Execute<Args, Value>, options?: CallOptions): Wrapped<Args, Value>;
  /**
   * Is `fetch` behind the gate, as the tool `fetch`.
   * @example
   * const response = await gate.fetch(url, { method: "POST", body }, { scope: chatId });
   */
  fetch(input: string | URL | Request, init?: RequestInit, options?: FetchOptions): Promise<Response>;
  /**
   * Says what a sandbox around a tool with `inspect: "shell"` has to allow and to hide.
   * @example
   * const { readable, writable, network, protects } = gate.confinement("run_command");
   */
  confinement(tool: string): Confinement;
  /**
   * Ends waits, lets running actions finish, writes everything, and closes the store.
   * @example
   * process.once("SIGTERM", () => gate.close());
   */
  close(): Promise<void>;
}
