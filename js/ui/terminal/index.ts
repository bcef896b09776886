import { userName } from "../../cli/user.js";
import { type Ask, GateError } from "../../index.js";
import { decideInTerminal, type Terminal } from "./prompt.js";

export { drawReview, type Screen } from "./draw.js";

/** Calls take turns at a terminal, so that an answer cannot land on another question. */
const turns = new WeakMap<object, Promise<unknown>>();

/**
 * An `ask` that shows the review and prompts. By default as the system's user, on standard input and error.
 *
 * @example
 * const gate = await createGate({ policy, store, ask: terminalAsk({ by: "lee" }) });
 */
export function terminalAsk(options: Partial<Terminal> = {}): Ask {
  const { by = userName(), sign, input = process.stdin, output = process.stderr } = options;
  return (request, { gate, signal }) => {
    // Piped input is not a person who has read the review.
    if (!input.isTTY) throw new GateError("invalid_option", "terminalAsk needs a terminal, and its input is not one");
    const asked = Promise.resolve(turns.get(input)).then(async () => {
      if (signal.aborted) return undefined;
      const { status } = await decideInTerminal(gate, request.id, { by, sign, input, output }, signal);
      return status === "left" && !signal.aborted
        ? { approved: false, by, reason: "the prompt was closed" }
        : undefined;
    });
    turns.set(
      input,
      asked.catch(() => {}),
    );
    return asked;
  };
}
