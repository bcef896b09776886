// What differs from one coding agent to another.

import { homedir } from "node:os";
import { join } from "node:path";
import { SHELLS } from "./shell-entry.js";

export interface Host {
  event: string;
  /** The tool that runs commands, and its arguments that cannot change what a command does. */
  shell: string;
  harmless: string[];
  /** Tools that only read, or only change the agent's own plans and notes. */
  reads: string[];
  /** Its other tools, as far as they are known. */
  writes: string[];
  /** What it puts between `mcp`, a server and a tool to name the tools of MCP servers. */
  mcpSeparator: string;
  /** The tool that fetches what its arguments name. */
  fetches?: string;
  /** By tool, an argument that is the agent's own description of the call. */
  descriptions: Record<string, string>;
  /** In the host's folder, for the user or in a project. */
  folder: string;
  userFolder(): string;
  settings: string;
  /** Other files there by which hooks can be changed or switched off. */
  alsoGuarded: string[];
  handler(command: string, seconds: number): object;
  deny(reason: string): object;
  /** The answer that spares the host's own question, where a person has just approved. */
  approved?: object;
}

const preToolUse = (permissionDecision: string, permissionDecisionReason: string) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});

export const HOSTS: Record<string, Host> = {
  "claude-code": {
    event: "PreToolUse",
    shell: SHELLS.bash,
    harmless: ["run_in_background"],
    reads:
      `Read Glob Grep LS NotebookRead WebFetch WebSearch Agent Task TodoWrite TaskCreate TaskGet TaskList TaskUpdate
      TaskOutput BashOutput AskUserQuestion EnterPlanMode ExitPlanMode ToolSearch CronList ListMcpResourcesTool
      ReadMcpResourceTool`.split(/\s+/),
    writes: "Write Edit MultiEdit NotebookEdit PowerShell Monitor Skill KillShell TaskStop CronCreate CronDelete".split(
      " ",
    ),
    mcpSeparator: "__",
    fetches: "WebFetch",
    descriptions: {
      Bash: "description",
      PowerShell: "description",
      Monitor: "description",
      Agent: "description",
      Task: "description",
    },
    folder: ".claude",
    userFolder: () => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"),
    settings: "settings.json",
    alsoGuarded: ["settings.local.json"],
    handler: (command, seconds) => ({ type: "command", command, timeout: seconds, onFailure: "block" }),
    deny: (reason) => preToolUse("deny", reason),
    approved: preToolUse("allow", "approved in confirmgate"),
  },
  codex: {
    event: "PreToolUse",
    shell: SHELLS.bash,
    harmless: [],
    reads:
      "update_plan view_image request_user_input tool_search list_mcp_resources list_mcp_resource_templates read_mcp_resource".split(
        " ",
      ),
    writes: ["apply_patch"],
    mcpSeparator: "__",
    descriptions: { Bash: "description" },
    folder: ".codex",
    userFolder: () => process.env.CODEX_HOME || join(homedir(), ".codex"),
    settings: "hooks.json",
    alsoGuarded: ["config.toml"],
    handler: (command, seconds) => ({ type: "command", command, timeout: seconds }),
    deny: (reason) => preToolUse("deny", reason),
  },
  gemini: {
    event: "BeforeTool",
    shell: SHELLS.gemini,
    harmless: ["is_background"],
    reads: `read_file read_many_files glob grep_search search_file_content list_directory web_fetch google_web_search
      get_internal_docs write_todos ask_user enter_plan_mode exit_plan_mode update_topic complete_task list_mcp_resources
      read_mcp_resource tracker_get_task tracker_list_tasks tracker_visualize`.split(/\s+/),
    writes: ["write_file", "replace", "save_memory", "activate_skill", "invoke_agent"],
    mcpSeparator: "_",
    fetches: "web_fetch",
    descriptions: { run_shell_command: "description" },
    folder: ".gemini",
    userFolder: () => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini"),
    settings: "settings.json",
    alsoGuarded: [".env"],
    handler: (command, seconds) => ({ name: "confirmgate", type: "command", command, timeout: seconds * 1000 }),
    deny: (reason) => ({ decision: "deny", reason }),
    approved: { decision: "allow" },
  },
};

export function hostNamed(name: string | undefined): Host {
  const host = Object.entries(HOSTS).find(([known]) => known === name)?.[1];
  if (!host) throw new Error(`the host must be one of ${Object.keys(HOSTS).join(", ")}`);
  return host;
}
