import type { StandardSchemaV1 } from "@standard-schema/spec";
import { describe } from "../errors.js";
import type { Gate, Notify } from "../types.js";
import type { Activity } from "./activity.js";
import { isSettled } from "./settled.js";

const MOST_SCHEMAS = 10_000;

/** What follows when this gate opens a request. */
export class Notifier {
  /** The schemas of the latest requests, so that a bad edit is refused at once. */
  readonly schemas = new Map<string, StandardSchemaV1>();

  constructor(
    private readonly gate: () => Gate,
    private readonly activity: Activity,
    private readonly notify: Notify | undefined,
  ) {}

  /** A request has begun to wait, or waits again. */
  opened(id: string, schema: StandardSchemaV1 | undefined): void {
    const { schemas, notify } = this;
    if (schema && schemas.set(id, schema).size > MOST_SCHEMAS) schemas.delete(schemas.keys().next().value as string);
    if (!notify) return;
    // The request is stored by now, so a failure here must not fail the agent's call.
    const report = (error: unknown) => console.error(`confirmgate: could not notify of ${id}: ${describe(error)}`);
    const reviewed = this.gate()
      .review(id)
      .then(notify, (error) => isSettled(error) || Promise.reject(error));
    this.activity.extend(reviewed.then(() => {}, report));
  }
}
