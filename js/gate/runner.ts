import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Call, Fault, RunCall } from "../../generated/protocol.js";
import { errorKind, GateError, misuse } from "../errors.js";
import type { Blocked, Done, Json, Outcome, Pending } from "../outcomes.js";
import type { Action, Ask, CallOptions, Execute } from "../types.js";
import { rebuild } from "../wasm/rich-values.js";
import { type Snapshot, snapshot } from "../wasm/tape.js";
import { argsOf, parsedArgsOf, toolOf } from "./action.js";
import type { Activity } from "./activity.js";
import { ignoresArguments } from "./execute.js";
import type { Notifier } from "./notifier.js";
import { checkCallOptions } from "./options.js";
import type { Success, Transactions } from "./transactions.js";
import type { Question, Waits } from "./waits.js";

export type RunOptions = CallOptions & { schema?: StandardSchemaV1 | undefined };

type Held = Extract<Success, { status: "pending" }>;
type Permit = Extract<Success, { status: "execute" }>;
type Finish = Extract<Call, { finish: unknown }>["finish"];

/** The core's answer, and the arguments that it was given. */
interface Proposed {
  answer: Success;
  args: Snapshot | Fault;
}

/** Unlike `structuredClone`, it shares the strings. */
function copyOf(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyOf(member)]));
}

function jsonOf({ argsJson }: { argsJson?: string }, args: Snapshot | Fault): Json {
  return argsJson === undefined ? (args as Snapshot).value : JSON.parse(argsJson);
}

function pendingOf(held: Held, args: Snapshot | Fault): Pending {
  const request = Object.assign(held.request, { args: jsonOf(held, args) });
  const pending: Pending = { status: "pending", request, reason: held.reason };
  if (held.edited) pending.edited = held.edited;
  return pending;
}

/** Carries out what the core decides. */
export class Runner {
  constructor(
    private readonly transactions: Transactions,
    private readonly activity: Activity,
    private readonly waits: Waits,
    private readonly notifier: Notifier,
    private readonly ask: Ask | undefined,
  ) {}

  /** `request`: the arguments of `gate.fetch`, which has made them itself. */
  async run<Args, Value>(
    action: Action,
    execute: Execute<Args, Value>,
    given?: RunOptions,
    request?: Snapshot | Fault,
  ): Promise<Outcome<Awaited<Value>, Args>> {
    if (typeof execute !== "function") throw misuse("execute must be a function");
    const options = checkCallOptions(given);
    const call: RunCall = { tool: toolOf(action) };
    if (given) call.options = options;
    if (request) call.isFetch = true;
    if (ignoresArguments(execute)) call.ignoresArgs = true;
    this.activity.enter();
    try {
      const { answer, args } = await this.decide(call, action, request, options, options.ask ?? this.ask);
      switch (answer.status) {
        case "execute":
          return await this.execute(answer, args as Snapshot, execute, options);
        case "pending":
          return pendingOf(answer, args);
        case "blocked":
          return answer as Blocked;
        case "dry_run":
          return { ...answer, args: rebuild((args as Snapshot).value, (args as Snapshot).shape) as Args };
        default:
          throw new GateError("core_failed", "the core gave no decision");
      }
    } finally {
      this.activity.leave();
    }
  }

  async hold(action: Action, given?: RunOptions): Promise<Pending | undefined> {
    const options = checkCallOptions(given);
    this.activity.enter();
    try {
      const call = { tool: toolOf(action), options, onlyHold: true };
      const { answer, args } = await this.decide(call, action, undefined, options, undefined);
      return answer.status === "pending" ? pendingOf(answer, args) : undefined;
    } finally {
      this.activity.leave();
    }
  }

  /** Proposes the call and, with `ask`, does so again whenever its request has changed, until it no longer waits. */
  private async decide(
    call: RunCall,
    action: Action,
    request: Snapshot | Fault | undefined,
    options: RunOptions,
    ask: Ask | undefined,
  ): Promise<Proposed> {
    const { core } = this.transactions;
    const { schema, editSchema = schema, signal } = options;
    if (editSchema && request) throw misuse("a request is sent as it is, so it takes no schema");
    if (editSchema) call.parsesEdits = true;
    const args = request ?? (schema ? await parsedArgsOf(core, action, schema) : argsOf(core, action, !!editSchema));
    let question: Question | undefined;
    try {
      for (;;) {
        signal?.throwIfAborted();
        const proposed = await this.propose(call, args, editSchema);
        const { answer } = proposed;
        if (answer.status !== "pending") return proposed;
        if (answer.isNew) this.notifier.opened(answer.request.id, editSchema);
        if (!ask) return proposed;
        if (question?.id !== answer.request.id || answer.isNew) {
          question?.end();
          // It gets a copy, since `ask` must not be able to change what runs.
          question = this.waits.ask({ ...answer.request, args: copyOf(jsonOf(answer, proposed.args)) }, ask, signal);
        }
        await question.changed(answer.version);
        call.awaited = answer.request.id;
      }
    } finally {
      question?.end();
    }
  }

  /** The core follows an approver's edit by itself, unless a schema has to see it first. */
  private async propose(run: RunCall, args: Snapshot | Fault, schema: StandardSchemaV1 | undefined): Promise<Proposed> {
    const { transactions } = this;
    const answer = await ("tape" in args
      ? transactions.call({ run }, args.tape)
      : transactions.call({ run: { ...run, fault: args } }));
    if (answer.status !== "parse_edit" || !schema) return { answer, args };
    const edited = await parsedArgsOf(transactions.core, { tool: run.tool, args: JSON.parse(answer.argsJson) }, schema);
    return this.propose({ ...run, edit: answer.edit }, edited, schema);
  }

  /** Tells where the arguments hold rich values. An edit may have added one that the proposal lacked. */
  private async shapeOf(json: Json, proposed: Snapshot, schema: StandardSchemaV1): Promise<unknown> {
    const parsed = await parsedArgsOf(this.transactions.core, { tool: "", args: copyOf(json) }, schema);
    return ("tape" in parsed && parsed.shape) || proposed.shape;
  }

  private async execute<Args, Value>(
    permit: Permit,
    proposed: Snapshot,
    execute: Execute<Args, Value>,
    { signal, schema, editSchema = schema, ifThrown }: RunOptions,
  ): Promise<Done<Awaited<Value>, Args>> {
    const { ticket, id, receipt, edited } = permit;
    const lane = permit.lane as "read" | "allow" | "confirm";
    const json = jsonOf(permit, proposed);
    const shape =
      edited && editSchema && permit.argsJson ? await this.shapeOf(json, proposed, editSchema) : proposed.shape;
    let args: Args;
    let value: Awaited<Value>;
    try {
      args = (shape === undefined ? json : rebuild(json, shape)) as Args;
      value = await execute(args, { idempotencyKey: id, lane, signal, edited });
    } catch (error) {
      const result = typeof ifThrown === "function" ? ifThrown(error) : ifThrown;
      if (result === "suspended") {
        // The tool may have changed its copy of the arguments.
        const again = permit.argsJson ? snapshot(JSON.parse(permit.argsJson), this.transactions.core.limits) : proposed;
        await this.record({ ticket, result }, again.tape);
      } else if (result !== "unknown" || lane === "read") {
        await this.record({ ticket, result: "failed", error: errorKind(error) });
      }
      throw error;
    }
    const unrecorded = await this.record({ ticket, result: "done" });
    const done: Done<Awaited<Value>, Args> = { status: "done", value, args, receipt };
    if (edited) done.edited = edited;
    if (unrecorded) done.unrecorded = unrecorded;
    return done;
  }

  /** By now the action has run, so a failure is given and not thrown. The core keeps trying, unless it has trapped. */
  private async record(finish: Finish, tape?: Uint8Array, mayRetry = true): Promise<GateError | undefined> {
    try {
      await this.transactions.call({ finish }, tape, true);
      return undefined;
    } catch (error) {
      const hasTrapped = (error as GateError).code === "core_failed";
      return hasTrapped && mayRetry ? this.record(finish, tape, false) : (error as GateError);
    }
  }
}
