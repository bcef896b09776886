// Each file beside this one drives a real framework with its own mock model, behind one interface:
//   start() and resume(turn, answers) give a turn, { state, asks }, whose state is text as a client could hold it;
//   decide(turn, callId, decision) is the application's authenticated handler.
// A driver's last argument may hold the adapter's `options`, and `schemas` for other tools than `pay`.

import { z } from "zod";

export const scope = "chat";
export const schema = z.object({ to: z.string().trim(), amount: z.number(), currency: z.string().default("EUR") });

/** Each tool's name with its schema. */
export const toolsOf = ({ schemas = { pay: schema } }) => Object.entries(schemas);

/** The model's side: lists of calls to make, or an error, and then it only talks. `heard` is its last prompt. */
export function newScript() {
  const script = {
    steps: [],
    heard: "",
    next(prompt) {
      script.heard = JSON.stringify(prompt);
      const step = script.steps.shift();
      if (step instanceof Error) throw step;
      return step ?? [];
    },
  };
  return script;
}
