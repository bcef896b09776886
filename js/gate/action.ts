// From what a caller passed to a tool name and a snapshot.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Fault } from "../../generated/protocol.js";
import { describe, errorKind, GateError, misuse } from "../errors.js";
import type { Action } from "../types.js";
import type { Core } from "../wasm/core.js";
import { formatPath, tooManyBytes } from "../wasm/invalid-value.js";
import { type Snapshot, snapshot } from "../wasm/tape.js";

const MOST_ISSUES = 10;
const LONGEST_ISSUE = 300;
/** Far past the core's limit on a name. It only spares copying a huge one. */
const LONGEST_TOOL = 1024;

function invalid(message: string): GateError {
  return new GateError("invalid_action", message);
}

/** Anything but a name becomes the empty name, which the core refuses. */
export function toolOf(action: Action): string {
  const tool = action?.tool;
  // Left where it is, such an option would let the action run.
  if (tool && ("dryRun" in action || "floor" in action))
    throw misuse("dryRun and floor are options, and no part of the action");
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
  core.query("checkArgs", {}, text);
  return JSON.parse(text);
}

export function isFault(error: unknown): error is GateError {
  return error instanceof GateError && (error.code === "invalid_action" || error.code === "too_large");
}

export function asFault(error: unknown): Fault {
  if (isFault(error)) return { code: error.code as Fault["code"], message: error.message };
  throw error;
}

/** `isParsed`: a framework's schema has made the arguments, so they may hold dates and the like. */
export function argsOf(core: Core, action: Action, isParsed = false): Snapshot | Fault {
  try {
    return snapshot(givenArgs(core, action), core.limits, isParsed);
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
    code: "invalid_action",
    message: `the arguments do not fit the schema: ${shown.map((issue) => `${issue.path}: ${issue.message}`).join("; ")}`,
    redacted: `the arguments do not fit the schema at ${shown.map((issue) => issue.path).join(", ")}`,
  };
}

export async function parsedArgsOf(core: Core, action: Action, schema: StandardSchemaV1): Promise<Snapshot | Fault> {
  try {
    const given = givenArgs(core, action);
    const result = await schema["~standard"].validate(given === undefined ? {} : given);
    return result.issues ? schemaFault(result.issues) : snapshot(result.value, core.limits, true);
  } catch (error) {
    if (error instanceof GateError) return asFault(error);
    return {
      code: "invalid_action",
      message: `the schema threw: ${describe(error)}`,
      redacted: `the schema threw ${errorKind(error)}`,
    };
  }
}

/** The arguments of an action as a query takes them: a tape, or JSON text. */
export function blobOf(core: Core, action: Action): Uint8Array | string {
  return givenText(core, action) ?? snapshot(action?.args, core.limits).tape;
}
