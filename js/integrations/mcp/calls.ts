// A `tools/call`, from the client's request until it is refused or sent to the server.

import { userName } from "../../cli/user.js";
import { checkJsonText } from "../../gate/json-text.js";
import type { Action, ApprovalRequest, Ask, CallOptions, Gate, Pending, Policy } from "../../index.js";
import { reasonOf, schemaOf } from "../adapters/common.js";
import { begin, type Grant, type NotRun, namedError } from "../adapters/grant.js";
import { runWithin, waitingReason } from "../wait-timeout.js";
import type { Catalog } from "./catalog.js";
import { type Form, formFor, showsForms } from "./elicitation.js";
import type { Executions } from "./executions.js";
import { mirroredHeaders } from "./headers.js";
import {
  CAPABILITIES,
  envelopeOf,
  Failure,
  type Fields,
  type Id,
  isModern,
  type Message,
  RequestError,
  type Requests,
} from "./messages.js";
import type { RefusedTasks } from "./refused-tasks.js";
import type { Rounds } from "./rounds.js";

/** Clients give up after a minute. A dialog stays open past this, and its answer serves the retry. */
const DIALOG_MS = 55_000;
const PROGRESS_MS = 5000;
const OUR_QUESTION = "confirmgate";

export interface Surroundings {
  gate: Gate;
  policy: Policy;
  scope: string;
  waitMs: number;
  catalog: Catalog;
  executions: Executions;
  rounds: Rounds;
  refusedTasks: RefusedTasks;
  client: Requests;
  reply(message: Message): void;
  /** The client's capabilities from the handshake, where there was one. */
  capabilities(): unknown;
}

type Request = Message & { id: Id };

const NO_SUCH_TOOL = schemaOf(() => Promise.reject(new Error("the server has no such tool")));
const CHANGED = { lane: "confirm", reason: "the tool's definition has changed since the policy accepted it" } as const;
/** The client wants no answer to a call that it has cancelled. */
const BY_CLIENT = new DOMException("the client cancelled the call", "AbortError");

export class Calls {
  private readonly held = new Map<Id, AbortController>();
  private readonly dialogs = new Map<string, AbortController>();
  private readonly approver = `${userName()} in the MCP client`;

  constructor(private readonly around: Surroundings) {}

  private refuse(request: Request, text: string): void {
    const refusal = { content: [{ type: "text", text }], isError: true };
    const { reply, refusedTasks } = this.around;
    if (isModern(request)) reply({ id: request.id, result: { ...refusal, resultType: "complete" } });
    else reply({ id: request.id, result: request.params?.task ? refusedTasks.create(refusal, text) : refusal });
  }

  async start(request: Request, line: string): Promise<void> {
    const { id } = request;
    if (this.held.has(id) || this.around.executions.has(id))
      return this.refuse(request, "Not run: another call with this id has not ended.");
    const cancel = new AbortController();
    this.held.set(id, cancel);
    try {
      await this.decide(request, line, cancel.signal);
    } catch (error) {
      const cause = cancel.signal.aborted ? cancel.signal.reason : error;
      const message = `Not run: ${(cause as Error).message}`;
      if (cause instanceof RequestError) this.around.reply({ id, error: { code: Failure.Internal, message } });
      else if (cause !== BY_CLIENT) this.refuse(request, message);
    } finally {
      this.held.delete(id);
    }
  }

  private async decide(request: Request, line: string, signal: AbortSignal): Promise<void> {
    const { gate, policy, scope, catalog, rounds, executions } = this.around;
    const { name, arguments: args, requestState, inputResponses, ...rest } = request.params ?? {};
    const action = { tool: typeof name === "string" ? name.toWellFormed() : "", args };
    checkJsonText(gate, line);
    // Some servers match keys in any letter case, and would find another tool or other arguments.
    if (Object.keys(rest).some((key) => /^(name|arguments|requeststate)$/iu.test(key)))
      throw new Error("a parameter is given twice");
    const isDenied = gate.laneOf(action.tool) === "deny";
    const accepted = Object(Object(policy.tools)[action.tool]).definition;
    const known = isDenied ? undefined : await catalog.find(action, accepted, envelopeOf(request));
    const forward = (grant: Grant, round: Fields = {}) => {
      if (signal.aborted) return void grant.finish(namedError("Cancelled"));
      const headers = isModern(request) ? mirroredHeaders(known?.definition.inputSchema, grant.args) : [];
      const params = { ...rest, name, arguments: grant.args, ...round };
      executions.send({ id: request.id, method: "tools/call", params }, action, grant, Object.fromEntries(headers));
    };

    const round = rounds.get(requestState);
    if (round && gate.digest(round.action) !== gate.digest(action))
      return this.refuse(request, "Not run: the call has changed since its last round.");
    rounds.delete(requestState);
    if (round && "grant" in round) return forward(round.grant, { requestState: round.state, inputResponses });
    const undecided = await round?.form.apply(Object(inputResponses)[OUR_QUESTION], this.approver);

    const options = {
      scope,
      signal,
      ...(!isDenied && { schema: known?.schema ?? NO_SUCH_TOOL }),
      ...(known?.isChanged && { floor: CHANGED }),
    };
    let outcome = await begin(gate, action, options);
    if (outcome.status === "pending" && undecided === undefined) {
      const capabilities = isModern(request) ? request.params?._meta?.[CAPABILITIES] : this.around.capabilities();
      const form = showsForms(capabilities) ? await formFor(gate, outcome.request) : undefined;
      if (form && isModern(request)) return this.askInNextRound(request, action, form);
      outcome = await this.wait(request, action, options, outcome, form);
    }
    if (outcome.status === "granted") return forward(outcome);
    const reason = outcome.status === "pending" ? waitingReason(outcome) : reasonOf(outcome);
    this.refuse(request, undecided ? `${reason} (${undecided}.)` : reason);
  }

  /** From 2026-07-28 a question is the answer to the call, which the client then repeats with its reply. */
  private askInNextRound({ id }: Request, action: Action, form: Form): void {
    const inputRequests = { [OUR_QUESTION]: { method: "elicitation/create", params: form.params } };
    const requestState = this.around.rounds.add({ action, form });
    this.around.reply({ id, result: { resultType: "input_required", inputRequests, requestState } });
  }

  /** Waits for a decision from anywhere, and meanwhile shows the form if there is one. */
  private async wait(
    request: Request,
    action: Action,
    options: CallOptions & { signal: AbortSignal },
    pending: Pending,
    form: Form | undefined,
  ): Promise<Grant | NotRun> {
    const { gate, waitMs } = this.around;
    const timeoutMs = form ? Math.max(waitMs, DIALOG_MS) : waitMs;
    const stop = new AbortController();
    const ask: Ask = (asked) => {
      if (form && asked.id === pending.request.id) this.elicit(asked, form, stop, options.signal);
    };
    const progress = this.reportProgress(request);
    try {
      const run = (given: CallOptions) => begin(gate, action, given);
      const outcome = await runWithin(timeoutMs, pending, run, { ...options, ask }, stop.signal);
      if (outcome.status !== "pending") this.dialogs.get(pending.request.id)?.abort();
      return outcome;
    } finally {
      clearInterval(progress);
    }
  }

  /** One dialog for each request, however often it is repeated. `stop` ends the wait if it decides nothing. */
  private async elicit(
    { id }: ApprovalRequest,
    form: Form,
    stop: AbortController,
    cancelled: AbortSignal,
  ): Promise<void> {
    if (this.dialogs.has(id)) return;
    const dialog = new AbortController();
    this.dialogs.set(id, dialog);
    try {
      const answer = await this.around.client.ask(
        "elicitation/create",
        form.params,
        AbortSignal.any([dialog.signal, cancelled]),
      );
      if ((await form.apply(answer, this.approver)) !== undefined) stop.abort();
    } catch {
      stop.abort();
    } finally {
      this.dialogs.delete(id);
    }
  }

  /** Progress has to rise, so the proxy's stays below the first step that the server is likely to report. */
  private reportProgress({ params }: Message): ReturnType<typeof setInterval> | undefined {
    const progressToken = params?._meta?.progressToken;
    let ticks = 0;
    const report = () =>
      this.around.reply({
        method: "notifications/progress",
        params: { progressToken, progress: ++ticks / 1e6, message: "Waiting for approval" },
      });
    return progressToken === undefined ? undefined : setInterval(report, PROGRESS_MS);
  }

  /** Says whether the call was still held here, so that the server need not hear of it. */
  cancel(id: Id): boolean {
    const wasSent = this.around.executions.cancel(id);
    this.held.get(id)?.abort(BY_CLIENT);
    return !wasSent && this.held.has(id);
  }

  cancelHeld(): void {
    for (const cancel of this.held.values()) cancel.abort(new Error("the proxy or its server has ended"));
  }
}
