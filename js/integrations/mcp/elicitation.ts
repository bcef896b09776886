// Asking for an approval in the client's own dialog.

import { isSettled } from "../../gate/settled.js";
import type { ApprovalRequest, Gate } from "../../index.js";
import { drawReview } from "../../ui/terminal/draw.js";
import type { Fields } from "./messages.js";

/** A dialog cannot fold a value, and one this long would not be read. */
const LONGEST_MESSAGE = 20_000;

export interface Form {
  params: Fields;
  /** Gives why the answer decided nothing, if so. */
  apply(answer: unknown, by: string): Promise<string | undefined>;
}

export function showsForms(capabilities: unknown): boolean {
  const { elicitation } = Object(capabilities);
  return typeof elicitation === "object" && elicitation !== null && ("form" in elicitation || !("url" in elicitation));
}

/** Gives no form if the request needs a signature, or its review is too long for a dialog. */
export async function formFor(gate: Gate, { id, digest }: ApprovalRequest): Promise<Form | undefined> {
  const review = await gate.review(id);
  const message = drawReview(review, {}, true);
  if (review.quorums.length > 0 || message.length > LONGEST_MESSAGE) return undefined;
  const properties = {
    // A client that accepts a form with its defaults must approve nothing.
    approve: { type: "boolean", title: "Run exactly this, once", default: false },
    ...Object.fromEntries(review.retype.map(({ prompt }, n) => [`typed${n}`, { type: "string", title: prompt }])),
    reason: { type: "string", title: "If not, why; the agent reads it" },
  };

  async function apply(answer: unknown, by: string): Promise<string | undefined> {
    const { action, content } = Object(answer);
    const given: Fields = Object(content);
    try {
      if (action === "accept" && given.approve === true) {
        const typed = Object.fromEntries(
          review.retype.map(({ field }, n) => [field, String(given[`typed${n}`] ?? "")]),
        );
        await gate.approve(id, { by, digest, typed });
      } else if (action === "decline" || (action === "accept" && given.approve === false)) {
        await gate.reject(id, { by, reason: typeof given.reason === "string" ? given.reason : undefined });
      } else return "the dialog was closed";
      return undefined;
    } catch (error) {
      return isSettled(error) ? undefined : (error as Error).message;
    }
  }

  return { params: { message, requestedSchema: { type: "object", properties, required: ["approve"] } }, apply };
}
