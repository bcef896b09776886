// From what a caller passed to a tool name and a snapshot.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import { describe, errorKind, GateError } from "../errors.js";
import type { Action } from "../types.js";
import type { Core, Snapshot } from "../wasm/core.js";
import { type Frame, Operation } from "../wasm/frame.js";
import { formatPath, tooManyBytes } from "../wasm/invalid-value.js";
import type { Fault } from "../wasm/steps.js";

const MOST_ISSUES = 10;
const LONGEST_ISSUE = 300;
/** Far past the core's limit on a name. It only spares copying a huge one. */
const LONGEST_TOOL = 1024;
/** As in `src/wasm/operations.rs`. */
const JSON_TEXT = "\b";

function invalid(message: string): GateError {
  return new GateError("invalid_action", message);
}

/** Anything but a name becomes the empty name, which the core refuses. */
export function toolOf(action: Action): string {
  const tool = action?.tool;
  return typeof tool === "string" && tool.length <= LONGEST_TOOL && tool.isWellFormed() ? tool : "";
}

function givenText({ limits }: Core, action: Action): string | undefined {
  const argsJson = action?.argsJson;
  if (argsJson === undefined) return undefined;
  if (action.args !== undefined) throw invalid("the action has both args and argsJson; pass one");
  if (typeof argsJson !== "string") throw invalid("argsJson must be JSON text");
  if (argsJson.length > limits.bytes) throw tooManyBytes("args", limits);
  if (!argsJson.isWellFormed()) throw invalid("argsJson has a lone surrogate");
  return argsJson;
}

function givenArgs(core: Core, action: Action): unknown {
  const text = givenText(core, action);
  if (text === undefined) return action?.args;
  core.call(Operation.CheckJson, core.begin().put(text));
  return JSON.parse(text);
}

export function isFault(error: unknown): error is GateError {
  return error instanceof GateError && (error.code === "invalid_action" || error.code === "too_large");
}

export function asFault(error: unknown): Fault {
  if (isFault(error)) return { error };
  throw error;
}

export function argsOf(core: Core, action: Action): Snapshot | Fault {
  try {
    return core.snapshot(givenArgs(core, action));
  } catch (error) {
    return asFault(error);
  }
}

/** A validator's messages often quote the value, so the audit gets only the paths. */
function schemaFault(issues: readonly StandardSchemaV1.Issue[]): Fault {
  const shown = issues.slice(0, MOST_ISSUES).map(({ path = [], message }) => ({
    path: formatPath(path.map((step) => (typeof step === "object" ? step.key : step))),
    message: message.slice(0, LONGEST_ISSUE),
  }));
  return {
    error: invalid(
      `the arguments do not fit the schema: ${shown.map((issue) => `${issue.path}: ${issue.message}`).join("; ")}`,
    ),
    redacted: `the arguments do not fit the schema at ${shown.map((issue) => issue.path).join(", ")}`,
  };
}

export async function parsedArgsOf(core: Core, action: Action, schema: StandardSchemaV1): Promise<Snapshot | Fault> {
  try {
    const given = givenArgs(core, action);
    const result = await schema["~standard"].validate(given === undefined ? {} : given);
    return result.issues ? schemaFault(result.issues) : core.snapshot(result.value);
  } catch (error) {
    if (error instanceof GateError) return asFault(error);
    return { error: invalid(`the schema threw: ${describe(error)}`), redacted: `the schema threw ${errorKind(error)}` };
  }
}

/** Puts an action to an operation that needs no store. */
export function examine(core: Core, operation: Operation.Classify | Operation.Digest, action: Action): Frame {
  const tool = toolOf(action);
  const text = givenText(core, action);
  const input = text === undefined ? core.beginWith(core.snapshot(action?.args)) : core.begin().put(JSON_TEXT + text);
  return core.call(operation, input.put(tool));
}
