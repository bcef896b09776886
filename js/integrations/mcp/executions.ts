// The calls that the server has, from when they are sent until it answers.

import type { Action } from "../../index.js";
import { type Grant, namedError } from "../adapters/grant.js";
import { rewrite } from "./exact-json.js";
import { envelopeOf, Failure, type Fields, type Id, type Message, spell } from "./messages.js";
import { record, withEditNotice } from "./results.js";
import type { Rounds } from "./rounds.js";
import { type Tasks, taskCreatedBy } from "./tasks.js";
import type { Unanswered, Upstream } from "./upstream.js";

export class Executions {
  private readonly running = new Map<Id, { request: Message; action: Action; grant: Grant }>();

  constructor(
    private readonly upstream: Upstream,
    private readonly rounds: Rounds,
    private readonly tasks: Tasks,
    private readonly write: (line: string) => void,
  ) {}

  has(id: Id): boolean {
    return this.running.has(id);
  }

  send(request: Message & { id: Id }, action: Action, grant: Grant, headers: Record<string, string>): void {
    this.running.set(request.id, { request, action, grant });
    this.upstream.send(request, undefined, headers);
  }

  /** Says whether the server had the call. */
  cancel(id: Id): boolean {
    this.running.get(id)?.grant.finish(namedError("Cancelled"), "unknown");
    return this.running.delete(id);
  }

  /** Takes the server's answer, and says whether it was to a call. */
  answer(answer: Message, line: string, unanswered?: Unanswered): boolean {
    const id = answer.id as Id;
    const call = this.running.get(id);
    if (!call) return false;
    this.running.delete(id);
    const { request, action, grant } = call;
    const result: Fields = answer.result ?? {};
    const task = taskCreatedBy(request, result);
    if (unanswered) this.fail(id, grant, `${answer.error?.message}`, unanswered);
    else if (task) this.tasks.follow(task, grant, envelopeOf(request), line);
    else if (result.resultType === "input_required") {
      const requestState = this.rounds.add({ action, grant, state: result.requestState });
      this.write(rewrite(line, ({ result = {} }) => Object.assign(result, { requestState })));
    } else this.writeAfter(grant, record(grant, answer), withEditNotice(line, grant.edited));
    return true;
  }

  /** A side effect's result is stored before the client hears of it. */
  private writeAfter(grant: Grant, recorded: Promise<void>, line: string): void {
    if (grant.isRead) this.write(line);
    else recorded.then(() => this.write(line));
  }

  private fail(id: Id, grant: Grant, cause: string, unanswered: Unanswered): void {
    const isRefused = unanswered === "refused";
    const effect = isRefused ? "did not take effect" : "may or may not have taken effect";
    const message = grant.isRead ? cause : `${cause}. The call ${effect}`;
    const recorded = grant.finish(namedError(isRefused ? "Refused" : "Unanswered"), isRefused ? "failed" : "unknown");
    this.writeAfter(grant, recorded, spell({ id, error: { code: Failure.Internal, message } }));
  }

  abandon(): void {
    for (const [id, { grant }] of this.running) this.fail(id, grant, "the server ended without an answer", "lost");
    this.running.clear();
  }
}
