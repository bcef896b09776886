// Plays Claude Code against `confirmgate hook`. No command is really run.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const bin = fileURLToPath(new URL("bin.cjs", import.meta.resolve("confirmgate")));
const env = { CONFIRMGATE_HOME: mkdtempSync(join(tmpdir(), "home-")) };
const confirmgate = (args, input) => execFileSync(process.execPath, [bin, ...args], { env, input, encoding: "utf8" });

function propose(command) {
  const call = {
    hook_event_name: "PreToolUse",
    session_id: "1",
    cwd: process.cwd(),
    tool_name: "Bash",
    tool_input: { command },
  };
  const answer = confirmgate(["hook", "claude-code", "--wait", "0"], JSON.stringify(call));
  console.log(command, "→", answer ? JSON.parse(answer).hookSpecificOutput.permissionDecision : "no objection");
}

propose("git status"); // prints: git status → no objection
propose("git push"); // prints: git push → deny
const [{ id, digest }] = JSON.parse(confirmgate(["pending", "--json"]));
confirmgate(["approve", id, "--digest", digest]);
propose("git push"); // prints: git push → allow
propose("git push"); // prints: git push → deny

rmSync(env.CONFIRMGATE_HOME, { recursive: true });
