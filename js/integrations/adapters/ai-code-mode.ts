// In the AI SDK's code mode a generated program calls the tools. Such a call cannot pause, and its error is hidden from
// the model, which would then never learn that it has to wait.

import type { Call, Tool } from "./ai-types.js";
import { copyWith } from "./common.js";

/** The `needsApproval` functions of gated tools. */
export const gatedHolds = new WeakSet<object>();

/** For each call that a program makes, where to note that it was not run. */
const reporters = new WeakMap<Call, (refusal: Error) => void>();

export function reported(refusal: Error, call: Call): Error {
  reporters.get(call)?.(refusal);
  return refusal;
}

/** The call opens its request and goes on into the tool. The gate then gives the same request to the call's repeat. */
function withoutPause(tool: Tool, refusals: Map<string, Error>): Tool {
  const hold = tool.needsApproval;
  if (typeof hold !== "function" || !gatedHolds.has(hold)) return tool;
  return copyWith(tool, {
    async needsApproval(args: unknown, call: Call) {
      await hold(args, call);
      return false;
    },
    execute(args: unknown, call: Call) {
      reporters.set(call, (refusal) => refusals.set(call.toolCallId, refusal));
      return tool.execute?.(args, call);
    },
  });
}

/** Binds a code tool, so that a program which fails after the gate has stopped one of its calls fails with that reason. */
export function bindForCode(bind: (tools: Record<string, Tool>) => Tool, tools: Record<string, Tool>): Tool {
  const refusals = new Map<string, Error>();
  const nested = Object.entries(tools).map(([name, tool]) => [name, withoutPause(tool, refusals)]);
  const bound = bind(Object.fromEntries(nested));
  if (!bound.execute) return bound;

  function execute(args: unknown, call: Call): unknown {
    const result = bound.execute?.(args, call);
    if (!(result instanceof Promise)) return result;
    return result.catch((error) => {
      // The id of a program's call begins with that of the program.
      throw [...refusals].find(([id]) => id.startsWith(`${call.toolCallId}:`))?.[1] ?? error;
    });
  }
  return copyWith(bound, { execute });
}
