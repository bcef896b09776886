import type { StandardSchemaV1 } from "@standard-schema/spec";
import { argsOf, parsedArgsOf, toolOf } from "./action.js";
import type { Snapshot } from "./core/core.js";
import { Operation } from "./core/frame.js";
import { argsOfCall, type Fault, type RunCall } from "./core/steps.js";
import { errorKind, GateError, misuse } from "./errors.js";
import { type Committed, isThenable, type Ledger } from "./ledger.js";
import { checkCallOptions, checkText } from "./options.js";
import { Results } from "./results.js";
import type { Action, Approval, Ask, CallOptions, Done, Execute, Json, Outcome } from "./types.js";
import { Waits } from "./waits.js";

export type RunOptions = CallOptions & { schema?: StandardSchemaV1 | undefined };

/** Carries out what the core decides, and knows which calls are still under way. */
export class Runner {
  readonly results: Results;
  private readonly waits: Waits;
  private active = 0;
  private idle: Promise<void> | undefined;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly ask: Ask | undefined,
  ) {
    this.results = new Results(ledger);
    this.waits = new Waits(ledger, this);
  }

  private enter(): void {
    if (this.idle) throw new GateError("closed", "the gate is closed");
    this.active++;
  }

  private leave(): void {
    if (--this.active === 0) this.onIdle?.();
  }

  /** `request`: the arguments of `gate.fetch`, which has made them itself. */
  async run<Args, Value>(
    action: Action,
    execute: Execute<Args, Value>,
    options: RunOptions = {},
    request?: Snapshot | Fault,
  ): Promise<Outcome<Awaited<Value>, Args>> {
    if (typeof execute !== "function") throw misuse("execute must be a function");
    checkCallOptions(options);
    const { token, scope, callId, requester, dryRun = false, signal, schema, ask = this.ask } = options;
    const { core } = this.ledger;
    this.enter();
    try {
      const call: RunCall = {
        operation: Operation.Run,
        tool: toolOf(action),
        args: request ?? (schema ? await parsedArgsOf(core, action, schema) : argsOf(core, action)),
        token: token === undefined ? undefined : typeof token === "string" ? token.slice(0, 1024) : "",
        awaited: undefined,
        scope,
        callId,
        requester,
        dryRun,
        isFetch: request !== undefined,
      };
      signal?.throwIfAborted();
      const deciding = this.ledger.transact(call);
      let committed = deciding instanceof Promise ? await deciding : deciding;
      if (ask) committed = await this.wait(call, committed, ask, signal);
      const { answer, chain, seq } = committed;
      if (answer.status === "pending") return answer.pending;
      if (answer.status === "blocked") return answer;
      const { value: proposed } = call.args as Snapshot;
      if (answer.status === "dry_run") return { ...answer, args: proposed as Args };
      if (answer.status !== "execute") throw new GateError("core_failed", "the core gave no decision");

      const { ticket, lane, argsJson } = answer;
      const args: Json = argsJson === undefined ? proposed : JSON.parse(argsJson);
      let value: Awaited<Value>;
      try {
        const executing = execute(args as Args, { idempotencyKey: ticket.key, lane, signal });
        value = (isThenable(executing) ? await executing : executing) as Awaited<Value>;
      } catch (error) {
        await this.results.record(ticket, errorKind(error));
        throw error;
      }
      const recording = this.results.record(ticket, undefined);
      const unrecorded = recording instanceof Promise ? await recording : recording;
      const done: Done<Awaited<Value>, Args> = { status: "done", value, args: args as Args, receipt: { chain, seq } };
      return unrecorded ? { ...done, unrecorded } : done;
    } finally {
      this.leave();
    }
  }

  private async wait(call: RunCall, first: Committed, ask: Ask, signal: AbortSignal | undefined): Promise<Committed> {
    let committed = first;
    while (committed.answer.status === "pending") {
      const { pending, version } = committed.answer;
      // A copy, since `ask` must not be able to change what runs.
      const request = {
        ...pending.request,
        args: this.ledger.core.snapshot(pending.request.args, argsOfCall(call)).value,
      };
      await this.waits.forDecision(request, version, committed === first ? ask : () => {}, signal);
      signal?.throwIfAborted();
      committed = await this.ledger.transact({ ...call, awaited: pending.request.id });
    }
    return committed;
  }

  private async decide(
    operation: Operation.Approve | Operation.Reject,
    id: unknown,
    by: unknown,
    detail: unknown,
  ): Promise<Approval> {
    const detailName = operation === Operation.Approve ? "digest" : "reason";
    const call = { operation, id: checkText("id", id), by: checkText("by", by), detail: checkText(detailName, detail) };
    this.enter();
    try {
      const deciding = this.ledger.transact(call);
      const { answer } = deciding instanceof Promise ? await deciding : deciding;
      this.waits.wake(call.id);
      if (answer.status === "refused") throw answer.error;
      return answer as Approval;
    } finally {
      this.leave();
    }
  }

  approve(id: string, decision: { by: string; digest: string }): Promise<Approval> {
    return this.decide(Operation.Approve, id, decision?.by, decision?.digest);
  }

  async reject(id: string, decision: { by: string; reason?: string | undefined }): Promise<void> {
    await this.decide(Operation.Reject, id, decision?.by, decision?.reason ?? "");
  }

  async close(): Promise<void> {
    this.idle ??= new Promise((resolve) => {
      this.onIdle = resolve;
      if (this.active === 0) resolve();
    });
    this.waits.close();
    await this.idle;
    await this.results.flush();
  }
}
