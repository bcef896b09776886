// A finished tool hides its parser, so function tools are gated as they are made.

import { type FunctionTool, tool as makeTool, RunContext } from "@openai/agents";
import { notRun, reasonOf, resultFor, schemaOf } from "../common.js";
import { attempt, type Calls, type Details, type NeedsApproval, nameOf } from "./calls.js";

/** What the adapter uses of a tool's options, whose own type depends on their parameters. */
export interface Definition {
  name?: string;
  parameters: unknown;
  strict?: boolean;
  outputSchema?: unknown;
  needsApproval?: boolean | NeedsApproval;
  execute(input: unknown, run: RunContext, details?: Details): unknown;
}

export type Parse = (json: string) => Promise<unknown>;

const build = (options: object) => makeTool(options as Parameters<typeof makeTool>[0]) as FunctionTool;

/** The SDK's own parser, by way of a tool that only gives its input back. */
export function parserOf({ parameters, strict }: Definition): Parse {
  const execute = (input: unknown) => input;
  const echo = build({ name: "parse", description: "", parameters, strict, errorFunction: null, execute });
  return (json) => echo.invoke(new RunContext(), json);
}

export function gatedFunctionTool(calls: Calls, definition: Definition, parse: Parse): FunctionTool {
  const plain = build(definition);
  const parseValue = (value: unknown) => parse(JSON.stringify(value));
  const common = {
    aliases: [plain.name, definition.name],
    editSchema: schemaOf(parseValue),
    needsApproval: definition.needsApproval,
  };

  /** The SDK's tool around the gate. It parses the input, and deals with errors and timeouts. */
  function buildFor(name: string): FunctionTool {
    async function execute(args: unknown, run: RunContext, details?: Details): Promise<unknown> {
      const callId = details?.toolCall?.callId;
      const grant = await calls.begin({ ...common, name, args, run, callId, signal: details?.signal });
      if (grant.status !== "granted") {
        // The SDK would add "please try again" to an error, so only a tool that cannot give text throws.
        if (definition.outputSchema) throw notRun(grant);
        return reasonOf(grant);
      }
      const value = await attempt(grant, () => definition.execute(grant.args, run, details));
      await grant.finish();
      return resultFor(value, grant.edited, Boolean(definition.outputSchema));
    }
    return build({ ...definition, name: plain.name, execute });
  }

  const byName = new Map<string, FunctionTool>();
  return {
    ...plain,
    invoke(run, input, details) {
      const name = nameOf(this, plain);
      const inner = byName.get(name) ?? buildFor(name);
      byName.set(name, inner);
      return inner.invoke(run, input, details);
    },
    // The SDK does not know this `invoke`, and so passes the input unparsed.
    async needsApproval(run, input, callId) {
      const name = nameOf(this, plain);
      return parseValue(input).then(
        (args) => calls.hold({ ...common, name, args, run, callId }),
        // The tool will refuse such input before it reaches the gate.
        () => false,
      );
    },
  };
}
