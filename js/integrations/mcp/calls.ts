// A `tools/call`, from the client's request to its answer.

import { userName } from "../../cli/user.js";
import { checkJsonText } from "../../gate/json-text.js";
import type { Action, ApprovalRequest, Ask, Gate, Policy } from "../../index.js";
import { schemaOf } from "../adapters/common.js";
import { begin, type Grant } from "../adapters/grant.js";
import { runWithin, waitingReason } from "../wait-timeout.js";
import { type Catalog, mirroredHeaders } from "./catalog.js";
import { type Form, formFor, showsForms } from "./elicitation.js";
import {
  CAPABILITIES,
  envelopeOf,
  Failure,
  type Fields,
  type Id,
  isModern,
  type Message,
  type Requests,
} from "./messages.js";
import type { Upstream } from "./upstream.js";

/** Clients give up after a minute. A dialog stays open past this, and its answer serves the retry. */
const DIALOG_MS = 55_000;
const PROGRESS_MS = 5000;
const ROUND_LASTS_MS = 600_000;
const OUR_QUESTION = "confirmgate";

export interface Surroundings {
  gate: Gate;
  policy: Policy;
  scope: string;
  waitMs: number;
  catalog: Catalog;
  client: Requests;
  upstream: Upstream;
  reply(message: Message): void;
  /** From the handshake, where there was one. */
  capabilities(): unknown;
}

/** What a `requestState` of ours stands for: our question, or a running call that the server has paused. */
type Round = { action: Action } & ({ form: Form } | { grant: Grant; state: unknown });

const NO_SUCH_TOOL = schemaOf(() => Promise.reject(new Error("the server has no such tool")));
/** The client wants no answer to a call that it has cancelled. */
const BY_CLIENT = new DOMException("the client cancelled the call", "AbortError");
const failure = (name: string) => Object.assign(new Error(name), { name });

export class Calls {
  private readonly held = new Map<Id, AbortController>();
  private readonly forwarded = new Map<Id, { grant: Grant; action: Action }>();
  private readonly rounds = new Map<unknown, Round>();
  private readonly dialogs = new Map<string, AbortController>();
  private readonly approver = `${userName()} in the MCP client`;

  constructor(private readonly around: Surroundings) {}

  private refuse(request: Message, text: string): void {
    const result = {
      content: [{ type: "text", text }],
      isError: true,
      ...(isModern(request) && { resultType: "complete" }),
    };
    this.around.reply({ id: request.id as Id, result });
  }

  /** The state is only a random name for what stays here, and it works once. */
  private keep(round: Round): string {
    const state = crypto.randomUUID();
    this.rounds.set(state, round);
    setTimeout(
      () => this.rounds.delete(state) && "grant" in round && round.grant.finish(failure("Abandoned"), "unknown"),
      ROUND_LASTS_MS,
    ).unref();
    return state;
  }

  async start(request: Message & { id: Id }, line: string): Promise<void> {
    if (this.held.has(request.id) || this.forwarded.has(request.id))
      return this.refuse(request, "Not run: another call with this id has not ended.");
    const cancel = new AbortController();
    this.held.set(request.id, cancel);
    try {
      await this.decide(request, line, cancel.signal);
    } catch (error) {
      const cause = cancel.signal.aborted ? cancel.signal.reason : error;
      if (cause !== BY_CLIENT) this.refuse(request, `Not run: ${(cause as Error).message}`);
    } finally {
      this.held.delete(request.id);
    }
  }

  private async decide(request: Message & { id: Id }, line: string, signal: AbortSignal): Promise<void> {
    const { gate, policy, scope, catalog, waitMs } = this.around;
    const { name, arguments: args, requestState, inputResponses, ...rest } = request.params ?? {};
    const tool = typeof name === "string" ? name.toWellFormed() : "";
    checkJsonText(gate, line);
    // Some servers match keys in any letter case, and would find another tool or other arguments.
    if (Object.keys(rest).some((key) => /^(name|arguments|requeststate)$/iu.test(key)))
      throw new Error("a parameter is given twice");
    const isDenied = gate.laneOf(tool) === "deny";
    const known = isDenied ? undefined : await catalog.get(tool, envelopeOf(request));
    const action = { tool, args };
    const forward = (grant: Grant, round: Fields = {}) => {
      if (signal.aborted) return void grant.finish(failure("Cancelled"));
      this.forwarded.set(request.id, { grant, action });
      const headers = isModern(request) ? mirroredHeaders(known?.definition.inputSchema, grant.args) : [];
      const params = { ...rest, name, arguments: grant.args, ...round };
      this.around.upstream.send(
        { id: request.id, method: "tools/call", params },
        undefined,
        Object.fromEntries(headers),
      );
    };

    const round = this.rounds.get(requestState);
    if (round && gate.digest(round.action) !== gate.digest(action))
      return this.refuse(request, "Not run: the call has changed since its last round.");
    this.rounds.delete(requestState);
    if (round && "grant" in round) return forward(round.grant, { requestState: round.state, inputResponses });
    const undecided = await round?.form.apply(Object(inputResponses)[OUR_QUESTION], this.approver);

    const accepted = Object(Object(policy.tools)[tool]).definition;
    const isChanged = accepted !== undefined && accepted !== known?.digest;
    const options = {
      scope,
      signal,
      ...(isDenied ? {} : { schema: known?.schema ?? NO_SUCH_TOOL }),
      ...(isChanged && {
        floor: { lane: "confirm", reason: "the tool's definition has changed since the policy accepted it" } as const,
      }),
    };
    let outcome = await begin(gate, action, options);
    if (outcome.status === "pending" && undecided === undefined) {
      const capabilities = isModern(request) ? request.params?._meta?.[CAPABILITIES] : this.around.capabilities();
      const form = showsForms(capabilities) ? await formFor(gate, outcome.request) : undefined;
      if (form && isModern(request)) {
        const inputRequests = { [OUR_QUESTION]: { method: "elicitation/create", params: form.params } };
        const requestState = this.keep({ action, form });
        return this.around.reply({
          id: request.id,
          result: { resultType: "input_required", inputRequests, requestState },
        });
      }
      const [pending, patience] = [outcome, form ? Math.max(waitMs, DIALOG_MS) : waitMs];
      const stop = new AbortController();
      const ask: Ask = (asked) =>
        void (form && asked.id === pending.request.id && this.elicit(asked, form, stop, signal));
      const progress = this.reportProgress(request);
      const waiting = (options: object) => begin(gate, action, options);
      outcome = await runWithin(patience, pending, waiting, { ...options, ask }, stop.signal).finally(() =>
        clearInterval(progress),
      );
      if (outcome.status !== "pending") this.dialogs.get(pending.request.id)?.abort();
    }
    if (outcome.status === "granted") return forward(outcome);
    const reason = outcome.status === "pending" ? waitingReason(outcome) : outcome.reason;
    this.refuse(request, undecided ? `${reason} (${undecided}.)` : reason);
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

  /** Progress has to rise, so ours stays below the first step that the server is likely to report. */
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
    const sent = this.forwarded.get(id);
    this.forwarded.delete(id);
    sent?.grant.finish(failure("Cancelled"), "unknown");
    this.held.get(id)?.abort(BY_CLIENT);
    return !sent && this.held.has(id);
  }

  cancelHeld(): void {
    for (const cancel of this.held.values()) cancel.abort(new Error("the proxy or its server has ended"));
  }

  /** Takes the server's answer. Says whether it was to a call. */
  answer(answer: Message, passOn: () => void): boolean {
    const sent = this.forwarded.get(answer.id as Id);
    if (!sent) return false;
    this.forwarded.delete(answer.id as Id);
    const [{ grant }, { result }] = [sent, answer];
    if (result?.resultType === "input_required") {
      const requestState = this.keep({ ...sent, state: result.requestState });
      this.around.reply({ ...answer, result: { ...result, requestState } });
      return true;
    }
    const notice = grant.edited &&
      Array.isArray(result?.content) && [...result.content, { type: "text", text: grant.edited.reason }];
    const finished = grant.finish(
      result && !result.isError ? undefined : failure(result ? "ToolError" : "ProtocolError"),
    );
    const tell = notice ? () => this.around.reply({ ...answer, result: { ...result, content: notice } }) : passOn;
    // A side effect's result is stored before the client hears of it.
    if (grant.isRead) tell();
    else finished.then(tell);
    return true;
  }

  /** Ends a call that the server has and will not answer. Says whether there was one. */
  lose(id: Id, cause: string): boolean {
    const sent = this.forwarded.get(id);
    if (!sent) return false;
    this.forwarded.delete(id);
    const message = sent.grant.isRead ? cause : `${cause}. The call may or may not have taken effect`;
    this.around.reply({ id, error: { code: Failure.Internal, message } });
    sent.grant.finish(failure("Unanswered"), "unknown");
    return true;
  }

  abandon(): void {
    for (const id of this.forwarded.keys()) this.lose(id, "the server ended without an answer");
    for (const round of this.rounds.values()) if ("grant" in round) round.grant.finish(failure("Abandoned"), "unknown");
  }
}
