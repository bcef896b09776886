// A server may answer a call with a task. The execution then lasts until that task has ended.

import type { Edited } from "../../index.js";
import { type Grant, namedError } from "../adapters/grant.js";
import { Failure, type Fields, isModern, type Message, RequestError, type Requests } from "./messages.js";
import { record, withEditNotice } from "./results.js";

const SHORTEST_POLL_MS = 1000;
const LONGEST_POLL_MS = 60_000;
const REQUEST_TIMEOUT_MS = 10_000;
/** How long after its end a task's result still tells the model of an edit. */
const NOTICE_LIFETIME_MS = 3_600_000;

interface Followed {
  taskId: string;
  grant: Grant;
  /** What the proxy's own requests about the task carry. Before 2026-07-28 it is empty. */
  envelope: Fields;
  pollMs: number;
  timer?: ReturnType<typeof setTimeout>;
  /** Settles once the outcome is recorded. */
  ending?: Promise<void>;
}

export function taskCreatedBy(request: Message, result: Fields): Fields | undefined {
  const task = isModern(request) ? result.resultType === "task" && result : result.task;
  return typeof Object(task).taskId === "string" ? (task as Fields) : undefined;
}

export class Tasks {
  private readonly followed = new Map<unknown, Followed>();
  private readonly edits = new Map<unknown, Edited>();

  constructor(
    private readonly server: Requests,
    private readonly write: (line: string) => void,
  ) {}

  /** Passes on the answer that created the task. The client may never ask about it, so the proxy polls too. */
  follow(state: Fields, grant: Grant, envelope: Fields, line: string): void {
    const task: Followed = { taskId: String(state.taskId), grant, envelope, pollMs: SHORTEST_POLL_MS };
    const earlier = this.followed.get(task.taskId);
    if (earlier) this.end(earlier, () => earlier.grant.finish(namedError("Replaced"), "unknown"));
    this.followed.set(task.taskId, task);
    if (grant.edited) this.edits.set(task.taskId, grant.edited);
    const recorded = this.observe(state);
    this.schedulePoll(task);
    this.writeAfter([recorded], line);
  }

  passOnStatus({ params = {} }: Message, line: string): void {
    this.writeAfter([this.observe(params)], withEditNotice(line, this.edits.get(params.taskId)));
  }

  /** Passes on the answer to one of the client's `tasks/` requests. */
  passOnAnswer({ method, params }: Message, answer: Message, line: string): void {
    const task = this.followed.get(params?.taskId);
    const { result = {}, error } = answer;
    const told = withEditNotice(line, this.edits.get(params?.taskId));
    // This code may also mean that the server has lost the task, so the poll decides.
    if (method === "tasks/result" && task && error?.code !== Failure.InvalidParams) {
      const recorded = answer.result ? this.end(task, () => record(task.grant, answer)) : this.poll(task);
      this.writeAfter([recorded], told);
    } else {
      const states: unknown[] = Array.isArray(result.tasks) ? result.tasks : [result];
      const recorded = states.map((state) => this.observe(Object(state)));
      this.writeAfter(recorded, told);
    }
  }

  /** An outcome is stored before the client hears of it. */
  private writeAfter(recordings: (Promise<void> | undefined)[], line: string): void {
    if (recordings.some(Boolean)) Promise.all(recordings).then(() => this.write(line));
    else this.write(line);
  }

  private observe(state: Fields): Promise<void> | undefined {
    const task = this.followed.get(state.taskId);
    if (!task) return undefined;
    const asked = Number(state.pollIntervalMs ?? state.pollInterval) || task.pollMs;
    task.pollMs = Math.min(Math.max(asked, SHORTEST_POLL_MS), LONGEST_POLL_MS);
    // As with a cancelled call, part of the work may have been done.
    if (state.status === "cancelled")
      return this.end(task, () => task.grant.finish(namedError("Cancelled"), "unknown"));
    if (state.status !== "completed" && state.status !== "failed") return undefined;
    return this.end(task, async () => record(task.grant, await this.answerOf(task, state)));
  }

  /** A completed task may hold a tool's error, and a failed one a request to visit a page. */
  private async answerOf(task: Followed, state: Fields): Promise<Message> {
    let found = state;
    if (!state.result && !state.error) {
      const result = task.envelope._meta ? undefined : this.ask("tasks/result", task).then((result) => ({ result }));
      found = await (result ?? this.ask("tasks/get", task)).catch((error) => ({ error: error.answer }));
    }
    return state.status === "completed" ? { result: Object(found.result) } : { error: Object(found.error) };
  }

  private ask(method: string, { taskId, envelope }: Followed): Promise<Fields> {
    return this.server.ask(method, { ...envelope, taskId }, AbortSignal.timeout(REQUEST_TIMEOUT_MS));
  }

  private schedulePoll(task: Followed): void {
    if (task.ending) return;
    task.timer = setTimeout(() => this.poll(task).then(() => this.schedulePoll(task)), task.pollMs).unref();
  }

  private async poll(task: Followed): Promise<void> {
    try {
      await this.observe(await this.ask("tasks/get", task));
    } catch (error) {
      const isGone = error instanceof RequestError && error.answer?.code !== Failure.Internal;
      if (isGone) await this.end(task, () => task.grant.finish(namedError("TaskLost"), "unknown"));
    }
  }

  private end(task: Followed, recordOutcome: () => Promise<void>): Promise<void> {
    clearTimeout(task.timer);
    task.ending ??= recordOutcome().then(() => {
      if (this.followed.get(task.taskId) === task) this.followed.delete(task.taskId);
      if (task.grant.edited) setTimeout(() => this.edits.delete(task.taskId), NOTICE_LIFETIME_MS).unref();
    });
    return task.ending;
  }

  abandon(): void {
    for (const task of this.followed.values()) {
      const finished = task.grant.finish(namedError("Abandoned"), "unknown");
      this.end(task, () => finished);
    }
  }
}
