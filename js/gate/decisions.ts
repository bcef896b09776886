import type { Ballot, Call, Signed } from "../../generated/protocol.js";
import { GateError, misuse } from "../errors.js";
import type { ApprovalRequest } from "../outcomes.js";
import type {
  Approval,
  Approve,
  Assertion,
  Challenge,
  Edit,
  Gate,
  Reject,
  Resolution,
  Retention,
  Shown,
} from "../types.js";
import { argsOf, parsedArgsOf } from "./action.js";
import type { Activity } from "./activity.js";
import type { Notifier } from "./notifier.js";
import { checkOptions, checkText, type OptionKinds } from "./options.js";
import type { Success, Transactions } from "./transactions.js";
import type { Waits } from "./waits.js";

const SHOWN: OptionKinds = { by: "string", digest: "string" };
const APPROVE: OptionKinds = { ...SHOWN, typed: "object", sign: "function" };
const EDIT: OptionKinds = { ...SHOWN, args: "value", argsJson: "value" };

function ballotOf(id: string, { by, digest }: Shown): Ballot {
  return { id: checkText("id", id), by: checkText("by", by), digest: checkText("digest", digest) };
}

function bytesOf(name: string, value: unknown): Uint8Array {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  throw misuse(`sign must give bytes, or a passkey's response; its ${name} is not bytes`);
}

function signedOf(result: unknown): Signed {
  const { signature, authenticatorData, clientDataJSON } = Object(result) as Assertion;
  if (signature === undefined) return { signature: bytesOf("result", result) };
  return {
    signature: bytesOf("signature", signature),
    authenticatorData: bytesOf("authenticatorData", authenticatorData),
    clientData: bytesOf("clientDataJSON", clientDataJSON),
  };
}

/** The approver's and the operator's calls. */
export class Decisions {
  constructor(
    private readonly transactions: Transactions,
    private readonly activity: Activity,
    private readonly waits: Waits,
    private readonly notifier: Notifier,
  ) {}

  private async decide(id: string, call: Call, tape?: Uint8Array): Promise<Success> {
    this.activity.enter();
    try {
      return await this.transactions.call(call, tape);
    } finally {
      this.waits.wake(id);
      this.activity.leave();
    }
  }

  async challenge(id: string, shown: Shown): Promise<Challenge | undefined> {
    const answer = await this.decide("", { challenge: ballotOf(id, checkOptions(shown, SHOWN)) });
    if (answer.status !== "challenge") return undefined;
    return { message: answer.message as Challenge["message"], passkeys: answer.passkeys };
  }

  async approve(id: string, given: Approve): Promise<Approval> {
    const decision = checkOptions(given, APPROVE);
    const { by, digest, typed, sign } = decision;
    const ballot = ballotOf(id, decision);
    if (typed) ballot.typed = Object.entries(typed).map(([field, text]) => ({ field, text: checkText("typed", text) }));
    const challenge = sign && (await this.challenge(id, { by, digest }));
    if (sign && challenge) {
      await this.transactions.core.sides.review.load();
      ballot.signed = signedOf(await sign(challenge.message, { passkeys: challenge.passkeys }));
    }
    const answer = await this.decide(id, { approve: ballot });
    return answer.status === "signed" ? { status: "pending", remaining: answer.remaining } : (answer as Approval);
  }

  async reject(id: string, decision: Reject): Promise<void> {
    const { by, reason } = checkOptions(decision, { by: "string", reason: "string" });
    await this.decide(id, { reject: { id: checkText("id", id), by: checkText("by", by), reason } });
  }

  async withdraw(id: string, reason: string): Promise<void> {
    await this.decide(id, { withdraw: { id: checkText("id", id), reason: checkText("reason", reason) } });
  }

  async resolve(id: string, resolution: Resolution): Promise<void> {
    const { by, outcome, note } = checkOptions(resolution, { by: "string", outcome: "value", note: "string" });
    if (outcome !== "done" && outcome !== "failed") throw misuse('outcome must be "done" or "failed"');
    await this.decide(id, {
      resolve: { id: checkText("id", id), by: checkText("by", by), isDone: outcome === "done", note },
    });
  }

  async setRetention(retention: Retention): Promise<void> {
    const { by, auditSeconds } = checkOptions(retention, { by: "string", auditSeconds: "number" });
    if (auditSeconds === undefined) throw misuse("auditSeconds is required; pass Infinity to keep entries for ever");
    const seconds = Number.isFinite(auditSeconds) ? auditSeconds : undefined;
    await this.decide("", { setRetention: { by: checkText("by", by), auditSeconds: seconds } });
  }

  async edit(id: string, given: Edit, gate: Gate): Promise<ApprovalRequest> {
    const edit = checkOptions(given, EDIT);
    const ballot = ballotOf(id, edit);
    if (edit.args === undefined && edit.argsJson === undefined) throw misuse("edit needs args or argsJson");
    const { core } = this.transactions;
    const { tool } = await gate.request(id);
    const schema = this.notifier.schemas.get(id);
    const args = schema ? await parsedArgsOf(core, { ...edit, tool }, schema) : argsOf(core, { ...edit, tool });
    if (!("tape" in args)) throw new GateError(args.code, args.message);
    const answer = await this.decide(id, { edit: { ballot, tool, isParsed: schema !== undefined } }, args.tape);
    if (answer.status !== "pending") throw new GateError("core_failed", "the core gave no decision");
    this.notifier.opened(answer.request.id, schema);
    return { ...answer.request, args: args.value };
  }
}
