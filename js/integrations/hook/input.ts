import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { createFile } from "../../cli/home/files.js";
import type { Host } from "./hosts.js";

const KEEP_CONVERSATIONS_MS = 90 * 86_400_000;

export interface HookCall {
  session: string;
  tool: string;
  /** Without the agent's description, which a retry may word differently. */
  args: Record<string, unknown>;
  purpose: string | undefined;
  /** Where the host is, and where the call runs. */
  hostCwd: string;
  cwd: string;
}

export function readCall(host: Host, text: string): HookCall {
  const {
    hook_event_name: event,
    session_id: session,
    tool_name: tool,
    tool_input: input,
    cwd,
  } = Object(JSON.parse(text));
  if (event !== undefined && event !== host.event) throw new Error(`this hook is for ${host.event}`);
  if (typeof session !== "string" || session === "" || session.length > 100)
    throw new Error("session_id must be a short string");
  if (typeof tool !== "string") throw new Error("tool_name must be a string");
  if (typeof cwd !== "string" || !isAbsolute(cwd)) throw new Error("cwd must be an absolute path");
  if (typeof input !== "object" || input === null || Array.isArray(input))
    throw new Error("tool_input must be an object");
  const described = Object.hasOwn(host.descriptions, tool) ? host.descriptions[tool] : undefined;
  // A default that is spelt out is the same call.
  const isMeant = ([name, value]: [string, unknown]) =>
    name !== described && !(name === "dangerouslyDisableSandbox" && value === false);
  const { dir_path: directory, ...rest } = Object.fromEntries(Object.entries(input).filter(isMeant));
  const moves = tool === host.shell && typeof directory === "string";
  return {
    session,
    tool,
    args: moves || directory === undefined ? rest : { dir_path: directory, ...rest },
    purpose: described && typeof input[described] === "string" ? input[described] : undefined,
    hostCwd: resolve(cwd),
    cwd: moves ? resolve(cwd, directory) : resolve(cwd),
  };
}

/** The directory in which a conversation was first seen. */
export function firstDirectory(home: string, conversation: string, cwd: string): string {
  const folder = join(home, "conversations");
  const file = join(folder, Buffer.from(conversation).toString("base64url"));
  if (!statSync(file, { throwIfNoEntry: false })) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const other of readdirSync(folder).map((name) => join(folder, name))) {
      const age = Date.now() - (statSync(other, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age > KEEP_CONVERSATIONS_MS) rmSync(other, { force: true });
    }
    createFile(file, cwd);
  }
  return readFileSync(file, "utf8");
}
