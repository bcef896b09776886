// In a policy file, the entry for a coding agent's shell adds to the inspector that the hook gives that tool.

import type { Policy } from "../../index.js";

/** The names that coding agents give to their shell. */
export const SHELLS = { bash: "Bash", gemini: "run_shell_command" } as const;

const OWN_KEYS =
  /^(lane|rules|inspect|requestSeconds|approvalSeconds|maxPerHour|repeatable|approvers|quorum|retype|definition)$/;

/** Names the inspector where such an entry uses its options, so that every reader of the file can load it. */
export function withShellInspectors(policy: Policy): Policy {
  const completed = Object.values(SHELLS).flatMap((name) => {
    const entry = policy?.tools?.[name];
    const needsInspector =
      entry instanceof Object && !Array.isArray(entry) && Object.keys(entry).some((key) => !OWN_KEYS.test(key));
    return needsInspector ? [[name, { inspect: "shell", ...entry }]] : [];
  });
  return completed.length > 0 ? { ...policy, tools: { ...policy.tools, ...Object.fromEntries(completed) } } : policy;
}
