import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { readText, replaceFile } from "../../cli/home/files.js";
import type { Policy, ToolPolicy } from "../../index.js";
import { URL_CHECK } from "./guard.js";
import type { Host } from "./hosts.js";

/** Loading the YAML parser takes longer than the rest of a call, so its last result is kept in the home. */
export async function readPolicy(file: string, home: string): Promise<Policy> {
  const text = readText(file, "invalid_policy");
  const kept = join(home, "policy.parsed.json");
  // Another release may refuse what this one took.
  const build = statSync(new URL(import.meta.url)).ctimeMs;
  try {
    const last = JSON.parse(readFileSync(kept, "utf8"));
    if (last.text === text && last.build === build) return last.policy;
  } catch {
    // There is none yet.
  }
  const policy = await (await import("../../cli/home/index.js")).loadPolicy(file);
  if (readText(file, "invalid_policy") === text) replaceFile(kept, JSON.stringify({ text, build, policy }));
  return policy;
}

/** Throws the error of a gate that would not open. If the cause is in the policy's file, it names the line. */
export async function failIn(file: string | undefined, error: unknown): Promise<never> {
  if (file === undefined) throw error;
  const { locatePolicyError } = await import("../../cli/home/policy-text.js");
  throw locatePolicyError(error, readText(file, "invalid_policy"), file);
}

/** The user's policy over the built-in one. Their entry for the shell adds to ours. */
export function hookPolicy(host: Host, user: Policy, trusted: string, protectedPaths: string[]): Policy {
  const given = user.tools?.[host.shell];
  const own: ToolPolicy = typeof given === "string" ? { lane: given } : (given ?? {});
  const shell: ToolPolicy = {
    // There the tool may run PowerShell, which the inspector does not read.
    ...(process.platform === "win32" && host.shell !== "Bash" && { lane: "confirm" }),
    ...own,
    inspect: "shell",
    ignoreArgs: [...host.harmless, ...(own.ignoreArgs ?? [])],
    trustedDirectories: [...(/[*?]/.test(trusted) ? [] : [trusted]), ...(own.trustedDirectories ?? [])],
    protectedPaths: [...protectedPaths, ...(own.protectedPaths ?? [])],
  };
  const reads = Object.fromEntries(host.reads.map((tool) => [tool, "read"] as const));
  return {
    unknown: "confirm",
    ...user,
    tools: { ...reads, [URL_CHECK]: { inspect: "http" }, ...user.tools, [host.shell]: shell },
  };
}
