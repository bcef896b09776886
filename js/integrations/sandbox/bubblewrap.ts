import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { GateError } from "../../index.js";
import { socketFilter } from "./seccomp.js";

export interface Jail {
  cwd: string;
  mounts: string[];
  network: boolean;
  env: Record<string, string>;
  timeoutMs: number;
  maxOutputBytes: number;
}

export interface ShellResult {
  /** `null` if it was stopped at the time limit. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  /** Output past the cap was dropped. */
  truncated: boolean;
}

const ISOLATION = [
  "--unshare-all",
  "--unshare-user",
  "--disable-userns",
  "--cap-drop",
  "ALL",
  "--new-session",
  "--die-with-parent",
  "--clearenv",
];

/** Bubblewrap's own environment can be read from inside, so it gets only what finds it. */
const outerEnv = () => ({ PATH: process.env.PATH });

function commandLine({ cwd, mounts, network, env }: Jail, filterDescriptor: number, command: string[]): string[] {
  const variables = Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]);
  const options = [...ISOLATION, ...(network ? ["--share-net"] : []), ...mounts, ...variables];
  return [...options, "--seccomp", String(filterDescriptor), "--chdir", cwd, "--", ...command];
}

export function checkBubblewrap(jail: Jail): void {
  const input = socketFilter();
  const tried =
    input &&
    spawnSync("bwrap", commandLine(jail, 0, ["/usr/bin/env", "true"]), { input, env: outerEnv(), encoding: "utf8" });
  if (tried?.status === 0) return;
  const cause = tried?.stderr?.trim() || tried?.error?.message || process.arch;
  throw new GateError(
    "sandbox_unavailable",
    `commands need bubblewrap 0.8 or later, on x64 or arm64 Linux with user namespaces: ${cause}`,
  );
}

/** Reads to the end, so that the command is never blocked, and keeps the start. */
function capture(stream: Readable, most: number): () => { text: string; truncated: boolean } {
  const chunks: Buffer[] = [];
  let length = 0;
  stream.on("data", (chunk: Buffer) => {
    if (length < most) chunks.push(chunk.subarray(0, most - length));
    length += chunk.length;
  });
  return () => ({ text: Buffer.concat(chunks).toString(), truncated: length > most });
}

export async function runInJail(jail: Jail, command: string[], signal: AbortSignal | undefined): Promise<ShellResult> {
  // Killing bubblewrap ends its process namespace, and so everything that the command started.
  const child = spawn("bwrap", commandLine(jail, 3, command), {
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    env: outerEnv(),
    killSignal: "SIGKILL",
    timeout: jail.timeoutMs,
    signal,
  });
  // If bubblewrap ends before it reads the filter, its exit code says so.
  (child.stdio[3] as Writable).on("error", () => {}).end(socketFilter());
  const stdout = capture(child.stdout as Readable, jail.maxOutputBytes);
  const stderr = capture(child.stderr as Readable, jail.maxOutputBytes);
  const [exitCode] = (await once(child, "close")) as [number | null];
  const out = stdout();
  const error = stderr();
  return {
    exitCode,
    stdout: out.text,
    stderr: error.text,
    timedOut: child.killed,
    truncated: out.truncated || error.truncated,
  };
}
