import { realpathSync } from "node:fs";
import { type CallOptions, type Gate, GateError, type Wrapped } from "../../index.js";
import { checkBubblewrap, type Jail, runInJail, type ShellResult } from "./bubblewrap.js";
import { mountsFor } from "./mounts.js";

export type { ShellResult };

export interface SandboxOptions {
  /** A tool of the policy with `inspect: "shell"`. Default: `run_command`. */
  tool?: string;
  /** Where commands start. Default: the current directory. */
  cwd?: string;
  /** Default: 60,000. */
  timeoutMs?: number;
  /** For each of the two streams. Default: 1 MiB. */
  maxOutputBytes?: number;
  /** Added to a clean environment. */
  env?: Record<string, string>;
}

export interface ShellArgs {
  /** A bash script, or a program and its arguments. */
  command: string | string[];
}

const CLEAN_ENV = {
  PATH: "/usr/local/bin:/usr/bin:/bin",
  HOME: "/tmp",
  LANG: "C.UTF-8",
  TERM: "dumb",
  GIT_OPTIONAL_LOCKS: "0",
};

/** Runs before anyone is asked, so that a malformed call spends no approval. */
const schema = {
  "~standard": {
    version: 1,
    vendor: "confirmgate",
    validate(value: unknown) {
      const { command } = Object(value) as Partial<ShellArgs>;
      const words: unknown[] = [command].flat();
      const valid = words.length > 0 && words.every((word) => typeof word === "string" && !word.includes("\0"));
      return valid
        ? { value: { command } as ShellArgs }
        : { issues: [{ path: ["command"], message: "expected a string or a list of strings" }] };
    },
  },
} as const;

function positive(name: string, value: number): number {
  if (Number.isInteger(value) && value > 0 && value < 2 ** 31) return value;
  throw new GateError("invalid_option", `${name} must be a positive whole number`);
}

/** A shell tool behind `gate`. Throws where no sandbox is available. */
export function sandboxedShell(
  gate: Gate,
  options: SandboxOptions & CallOptions = {},
): Wrapped<ShellArgs, ShellResult> {
  const {
    tool = "run_command",
    cwd = ".",
    timeoutMs = 60_000,
    maxOutputBytes = 1 << 20,
    env,
    ...callOptions
  } = options;
  const confinement = gate.confinement(tool);
  const base = {
    cwd: realpathSync(cwd),
    env: { ...CLEAN_ENV, ...env },
    timeoutMs: positive("timeoutMs", timeoutMs),
    maxOutputBytes: positive("maxOutputBytes", maxOutputBytes),
  };
  // Now, so that a grant of a missing path fails before any approval is spent on it.
  checkBubblewrap({ ...base, mounts: mountsFor(base.cwd, confinement, true), network: false });

  const run = ({ command }: ShellArgs, { lane, signal }: { lane: string; signal: AbortSignal | undefined }) => {
    const granted = lane !== "read";
    const jail: Jail = {
      ...base,
      mounts: mountsFor(base.cwd, confinement, granted),
      network: granted && confinement.network,
    };
    return runInJail(
      jail,
      typeof command === "string" ? ["bash", "--norc", "--noprofile", "-c", "--", command] : command,
      signal,
    );
  };
  return gate.wrap(tool, (args, context) => run(args as ShellArgs, context), { ...callOptions, schema }) as Wrapped<
    ShellArgs,
    ShellResult
  >;
}
