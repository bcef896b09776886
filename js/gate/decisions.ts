import { GateError, misuse } from "../errors.js";
import type {
  Approval,
  ApprovalRequest,
  Approve,
  Assertion,
  Challenge,
  Edit,
  Gate,
  Reject,
  Resolution,
  Shown,
} from "../types.js";
import type { Answer } from "../wasm/answers.js";
import { Operation } from "../wasm/frame.js";
import type { Ballot, Call, DecidingCall } from "../wasm/steps.js";
import { argsOf, parsedArgsOf } from "./action.js";
import type { Activity } from "./activity.js";
import type { Notifier } from "./notifier.js";
import { checkText } from "./options.js";
import type { Transactions } from "./transactions.js";
import type { Waits } from "./waits.js";

const EMPTY = new Uint8Array(0);

function ballotOf(id: string, shown: Shown): Ballot {
  return { id: checkText("id", id), by: checkText("by", shown?.by), detail: checkText("digest", shown?.digest) };
}

function bytesOf(name: string, value: unknown): Uint8Array {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  throw misuse(`sign must give bytes, or a passkey's response; its ${name} is not bytes`);
}

function signatureParts(signed: unknown): Uint8Array[] {
  const { signature, authenticatorData, clientDataJSON } = Object(signed) as Assertion;
  if (signature === undefined) return [bytesOf("result", signed), EMPTY, EMPTY];
  return Object.entries({ signature, authenticatorData, clientDataJSON }).map((part) => bytesOf(...part));
}

function typedPairs(typed: unknown): string[] {
  if (typeof typed !== "object" || typed === null) throw misuse("typed must be an object of strings");
  return Object.entries(typed).flatMap(([field, text]) => [checkText("typed", field), checkText("typed", text)]);
}

/** The approver's calls. */
export class Decisions {
  constructor(
    private readonly transactions: Transactions,
    private readonly activity: Activity,
    private readonly waits: Waits,
    private readonly notifier: Notifier,
  ) {}

  private async decide(call: Extract<Call, { id: string }>): Promise<Answer | Approval> {
    this.activity.enter();
    try {
      const deciding = this.transactions.transact(call);
      const { answer } = deciding instanceof Promise ? await deciding : deciding;
      this.waits.wake(call.id);
      if (answer.status === "refused") throw answer.error;
      return answer.status === "short" ? answer.approval : answer;
    } finally {
      this.activity.leave();
    }
  }

  async challenge(id: string, shown: Shown): Promise<Challenge | undefined> {
    const answer = await this.decide({ operation: Operation.Challenge, ...ballotOf(id, shown) });
    return answer.status === "challenge" ? answer.challenge : undefined;
  }

  approve(id: string, decision: Approve): Promise<Approval> {
    try {
      const { by, detail } = ballotOf(id, decision);
      const typed = decision.typed === undefined ? undefined : typedPairs(decision.typed);
      const call: DecidingCall = { operation: Operation.Approve, id, by, detail, typed, signature: undefined };
      return (decision.sign === undefined ? this.decide(call) : this.signed(call, decision)) as Promise<Approval>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private async signed(
    call: DecidingCall & { operation: Operation.Approve },
    { sign }: Approve,
  ): Promise<Answer | Approval> {
    if (typeof sign !== "function") throw misuse("sign must be a function");
    const challenge = await this.challenge(call.id, { by: call.by, digest: call.detail });
    if (!challenge) return this.decide(call);
    await this.transactions.core.review.load();
    const signed = await sign(challenge.message, { passkeys: challenge.passkeys });
    return this.decide({ ...call, signature: signatureParts(signed) });
  }

  async reject(id: string, decision: Reject): Promise<void> {
    const [by, detail] = [checkText("by", decision?.by), checkText("reason", decision?.reason ?? "")];
    await this.decide({ operation: Operation.Reject, id: checkText("id", id), by, detail });
  }

  async withdraw(id: string, reason: string): Promise<void> {
    await this.decide({ operation: Operation.Withdraw, id: checkText("id", id), reason: checkText("reason", reason) });
  }

  async resolve(id: string, resolution: Resolution): Promise<void> {
    const { by, outcome, note = "" } = resolution ?? {};
    if (outcome !== "done" && outcome !== "failed") throw misuse('outcome must be "done" or "failed"');
    const ballot = { id: checkText("id", id), by: checkText("by", by), detail: checkText("note", note) };
    await this.decide({ operation: Operation.Resolve, ...ballot, isDone: outcome === "done" });
  }

  async edit(id: string, edit: Edit, gate: Gate): Promise<ApprovalRequest> {
    const ballot = ballotOf(id, edit);
    if (edit.args === undefined && edit.argsJson === undefined) throw misuse("edit needs args or argsJson");
    const { core } = this.transactions;
    const { tool } = await gate.request(id);
    const [action, schema] = [{ ...edit, tool }, this.notifier.schemas.get(id)];
    const args = schema ? await parsedArgsOf(core, action, schema) : argsOf(core, action);
    if ("error" in args) throw args.error;
    const answer = await this.decide({ operation: Operation.Edit, ...ballot, tool, args, isParsed: !!schema });
    if (!("pending" in answer)) throw new GateError("core_failed", "the core gave no decision");
    this.notifier.opened(answer.pending.request.id, schema);
    return answer.pending.request;
  }
}
