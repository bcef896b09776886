// The tools of `agent.asTool()`.

import type { Agent, FunctionTool } from "@openai/agents";
import { reasonOf, resultFor } from "../common.js";
import { namedError } from "../grant.js";
import { jsonSchema } from "../json-schema.js";
import { attempt, type Calls, type NeedsApproval, nameOf } from "./calls.js";

/** What such a tool gives while its agent waits for an approval of its own. */
const PAUSED = "";
/** The SDK catches what the agent throws, and gives a text that begins like this. */
const FAILED = "An error occurred while running the tool.";

export function isAgentTool(tool: object): tool is FunctionTool {
  return Object(tool).type === "function" && typeof Object(tool).on === "function";
}

/** Changes the tool in place, since the SDK finds the agent of a stored run by the tool's identity. */
export function gateAgentTool(calls: Calls, tool: FunctionTool): void {
  const { invoke } = tool;
  const common = {
    aliases: [tool.name],
    editSchema: jsonSchema(Object(tool.parameters)),
    needsApproval: tool.needsApproval as NeedsApproval,
  };

  tool.needsApproval = function (run, args, callId) {
    return calls.hold({ ...common, name: nameOf(this, tool), args, run, callId });
  };

  tool.invoke = async function (run, input, details) {
    const call = { name: nameOf(this, tool), callId: details?.toolCall?.callId, signal: details?.signal };
    const grant = await calls.begin({ ...common, ...call, args: JSON.parse(input), run });
    if (grant.status !== "granted") return reasonOf(grant);
    const output = await attempt(grant, () => invoke(run, JSON.stringify(grant.args), details));
    if (output === PAUSED) await grant.finish(namedError("Interruption"), "suspended");
    else await grant.finish(String(output).startsWith(FAILED) ? namedError("AgentError") : undefined);
    return resultFor(output, grant.edited, false);
  };
}

/** Makes the agent's tools show a pause even with a `customOutputExtractor`, whose output the SDK then discards. */
export function revealPauses(agent: Agent): void {
  const asTool = agent.asTool.bind(agent) as (options: object) => unknown;
  type Extract = (result: { interruptions: unknown[] }) => unknown;
  Object.assign(agent, {
    asTool(options: { customOutputExtractor?: Extract }) {
      const extract = options.customOutputExtractor;
      if (!extract) return asTool(options);
      const customOutputExtractor: Extract = (result) => (result.interruptions.length > 0 ? PAUSED : extract(result));
      return asTool({ ...options, customOutputExtractor });
    },
  });
}
