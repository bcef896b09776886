import type { StandardSchemaV1 } from "@standard-schema/spec";
import { errorKind, GateError, misuse } from "../errors.js";
import type { Action, Ask, CallOptions, Done, Edited, Execute, Json, Outcome, Pending } from "../types.js";
import type { Snapshot } from "../wasm/core.js";
import { Operation } from "../wasm/frame.js";
import { type Fault, type RunCall, RunFlag } from "../wasm/steps.js";
import { argsOf, parsedArgsOf, toolOf } from "./action.js";
import type { Activity } from "./activity.js";
import type { Notifier } from "./notifier.js";
import { checkCallOptions } from "./options.js";
import { Results } from "./results.js";
import { type Committed, isThenable, type Transactions } from "./transactions.js";
import type { Question, Waits } from "./waits.js";

export type RunOptions = CallOptions & { schema?: StandardSchemaV1 | undefined };

/** A call, or the edit that has taken its place, with the core's answer to it. */
interface Settled {
  call: RunCall;
  committed: Committed;
  edited: Edited | undefined;
}

function flagsOf({ dryRun, editable, mayBeRetry, floor, secrets }: RunOptions): number {
  const lane = floor && (floor.lane === "deny" ? RunFlag.MustDeny : RunFlag.MustConfirm);
  return (
    (dryRun ? RunFlag.DryRun : 0) |
    (editable === false ? RunFlag.IsFixed : 0) |
    (mayBeRetry ? RunFlag.MayBeRetry : 0) |
    (secrets ? RunFlag.HasSecrets : 0) |
    (lane ?? 0)
  );
}

/** Unlike `structuredClone`, it shares the strings. */
function copyOf(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyOf(member)]));
}

/** Carries out what the core decides. */
export class Runner {
  readonly results: Results;

  constructor(
    private readonly transactions: Transactions,
    private readonly activity: Activity,
    private readonly waits: Waits,
    private readonly notifier: Notifier,
    private readonly ask: Ask | undefined,
  ) {
    this.results = new Results(transactions);
  }

  /** `request`: the arguments of `gate.fetch`, which has made them itself. `more`: further flags. */
  async run<Args, Value>(
    action: Action,
    execute: Execute<Args, Value>,
    options: RunOptions = {},
    request?: Snapshot | Fault,
    more = 0,
  ): Promise<Outcome<Awaited<Value>, Args>> {
    if (typeof execute !== "function") throw misuse("execute must be a function");
    checkCallOptions(options);
    const { token, scope, callId, requester, purpose, floor, signal, schema, ask = this.ask } = options;
    const editSchema = options.editSchema ?? schema;
    const { core } = this.transactions;
    this.activity.enter();
    try {
      let call: RunCall = {
        operation: Operation.Run,
        tool: toolOf(action),
        args: request ?? (schema ? await parsedArgsOf(core, action, schema) : argsOf(core, action)),
        token: token === undefined ? undefined : typeof token === "string" ? token.slice(0, 1024) : "",
        awaited: undefined,
        scope,
        callId,
        requester,
        purpose: typeof purpose === "string" ? purpose.slice(0, 4096).toWellFormed() : undefined,
        flags: more | flagsOf(options) | (request ? RunFlag.IsFetch : 0) | (execute.length ? 0 : RunFlag.IgnoresArgs),
        floorReason: floor?.reason.slice(0, 1000).toWellFormed(),
        secrets: options.secrets,
      };
      signal?.throwIfAborted();
      const deciding = this.transactions.transact(call);
      let committed = deciding instanceof Promise ? await deciding : deciding;
      let edited: Edited | undefined;
      if (committed.answer.status === "pending" && committed.answer.opened)
        this.notifier.opened(committed.answer.pending.request.id, editSchema);
      const waits = more & RunFlag.OnlyHold ? undefined : ask;
      if (committed.answer.status === "edited" || (waits && committed.answer.status === "pending"))
        ({ call, committed, edited } = await this.settle(call, committed, { schema: editSchema, ask: waits, signal }));
      const { answer, chain, seq } = committed;
      if (answer.status === "pending") return edited ? told(answer.pending, edited) : answer.pending;
      if (more & RunFlag.OnlyHold) return undefined as never;
      if (answer.status === "blocked") return edited ? told(answer, edited) : answer;
      const { value: proposed } = call.args as Snapshot;
      if (answer.status === "dry_run") return { ...answer, args: proposed as Args };
      if (answer.status !== "execute") throw new GateError("core_failed", "the core gave no decision");

      const { ticket, lane, argsJson } = answer;
      const args: Json = argsJson === undefined ? proposed : JSON.parse(argsJson);
      let value: Awaited<Value>;
      try {
        const executing = execute(args as Args, { idempotencyKey: ticket.key, lane, signal, edited });
        value = (isThenable(executing) ? await executing : executing) as Awaited<Value>;
      } catch (error) {
        const ending = typeof options.ifThrown === "function" ? options.ifThrown(error) : options.ifThrown;
        if (ending !== "unknown" || lane === "read") await this.results.record(ticket, errorKind(error));
        throw error;
      }
      const recording = this.results.record(ticket, undefined);
      const unrecorded = recording instanceof Promise ? await recording : recording;
      const done: Done<Awaited<Value>, Args> = { status: "done", value, args: args as Args, receipt: { chain, seq } };
      if (edited) done.edited = edited;
      return unrecorded ? { ...done, unrecorded } : done;
    } finally {
      this.activity.leave();
    }
  }

  hold(action: Action, options?: RunOptions): Promise<Pending | undefined> {
    return this.run(action, (_) => {}, options, undefined, RunFlag.OnlyHold) as Promise<Pending | undefined>;
  }

  /** Follows edits and, with `ask`, waits until the request is no longer pending. */
  private async settle(original: RunCall, first: Committed, { schema, ask, signal }: RunOptions): Promise<Settled> {
    const { core } = this.transactions;
    let settled: Settled = { call: original, committed: first, edited: undefined };
    let question: Question | undefined;
    try {
      for (;;) {
        const { answer } = settled.committed;
        let [call, edited]: [RunCall, Edited?] = [original];
        if (answer.status === "edited") {
          const action = { tool: original.tool, args: JSON.parse(answer.argsJson) };
          const args = schema && !answer.isParsed ? await parsedArgsOf(core, action, schema) : argsOf(core, action);
          call = { ...original, args, awaited: answer.id, flags: original.flags | RunFlag.IsEdited };
          edited = answer.edited;
        } else if (answer.status === "pending" && ask) {
          const { request } = answer.pending;
          if (question?.id !== request.id || answer.opened) {
            question?.end();
            // A copy, since `ask` must not be able to change what runs.
            question = this.waits.ask({ ...request, args: copyOf(request.args) }, ask, signal);
          }
          await question.changed(answer.version);
          original.awaited = request.id;
        } else return settled;
        signal?.throwIfAborted();
        settled = { call, committed: await this.transactions.transact(call), edited };
        const next = settled.committed.answer;
        if (next.status === "pending" && next.opened) this.notifier.opened(next.pending.request.id, schema);
      }
    } finally {
      question?.end();
    }
  }
}

function told<Held extends { reason: string }>(outcome: Held, edited: Edited): Held {
  return { ...outcome, reason: `${edited.reason} ${outcome.reason}`, edited };
}
