// A client that asks for a task accepts nothing else, so a call that is not run gets a finished task of the proxy's own.

import { rewrite } from "./exact-json.js";
import { Failure, type Fields, type Message } from "./messages.js";

const LIFETIME_MS = 600_000;

export class RefusedTasks {
  private readonly tasks = new Map<unknown, { task: Fields; result: Fields }>();

  constructor(private readonly reply: (message: Message) => void) {}

  /** Its status is `completed`, since the official client never fetches the result of a task that has `failed`. */
  create(refusal: Fields, statusMessage: string): Fields {
    const taskId = `confirmgate-${crypto.randomUUID()}`;
    const now = new Date().toISOString();
    const task = { taskId, status: "completed", statusMessage, createdAt: now, lastUpdatedAt: now, ttl: LIFETIME_MS };
    const result = { ...refusal, _meta: { "io.modelcontextprotocol/related-task": { taskId } } };
    this.tasks.set(taskId, { task, result });
    setTimeout(() => this.tasks.delete(taskId), LIFETIME_MS).unref();
    return { task };
  }

  /** Answers a request about one of these tasks, and says whether it was one. */
  answer({ id, method, params }: Message): boolean {
    const found = this.tasks.get(params?.taskId);
    if (!found || id === undefined) return false;
    if (method === "tasks/get") this.reply({ id, result: found.task });
    else if (method === "tasks/result") this.reply({ id, result: found.result });
    else this.reply({ id, error: { code: Failure.InvalidParams, message: "the task has already ended" } });
    return true;
  }

  /** Adds them to the first page of the server's list of tasks, if `line` is that. */
  listIn({ method, params }: Message, line: string): string {
    if (method !== "tasks/list" || params?.cursor !== undefined || this.tasks.size === 0) return line;
    return rewrite(line, ({ result }) => {
      if (Array.isArray(result?.tasks)) for (const { task } of this.tasks.values()) result.tasks.push(task);
    });
  }
}
