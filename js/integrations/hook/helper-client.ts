// Loading the core and SQLite takes three times as long as starting Node, so a process that stays decides the reads.
// It can only say that a call is a read. On any other answer, or none, the hook decides for itself.

import { rmSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { HomeOptions } from "../../cli/home/options.js";
import { homePaths } from "../../cli/home/paths.js";
import { wholePlace } from "../../cli/home/place.js";

export const PASS = "read";
const TIMEOUT_MS = 2000;
/** Longer paths are cut short without an error. */
const LONGEST_SOCKET_PATH = 100;
const RELEVANT = /^(CONFIRMGATE_|PG|(HOME|XDG_STATE_HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME)$)/;

/** All that a decision depends on besides the call and the files, which are read again each time. */
export interface Setup {
  name: string;
  options: HomeOptions;
  env: Record<string, string | undefined>;
  socket: string;
}

export class Helper {
  private readonly script = fileURLToPath(new URL("hook-helper.js", import.meta.url));
  private readonly setup: string;
  private readonly socket: string;
  private isAbsent = false;

  constructor(name: string, { policy, store, secretFile }: HomeOptions) {
    const { folder } = homePaths();
    const whole = (path: string | undefined, name = "") =>
      path && (name.endsWith("STORE") ? wholePlace(path) : resolve(path));
    const variables = Object.keys(process.env).filter((variable) => RELEVANT.test(variable));
    const env = Object.fromEntries(
      variables.map((key) => [key, /HOME$|DIR$|_STORE$/.test(key) ? whole(process.env[key], key) : process.env[key]]),
    );
    const options = { policy: whole(policy), store: store && wholePlace(store), secretFile: whole(secretFile) };
    const setup = { name, options, env, build: [this.script, statSync(this.script).ctimeMs] };
    // Only a name. The helper compares the whole setup.
    const hash = [...JSON.stringify(setup)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 46_649, 0);
    this.socket = join(folder, `hook-${hash.toString(36)}`);
    this.setup = JSON.stringify({ ...setup, socket: this.socket });
  }

  async passes(input: Buffer): Promise<boolean> {
    const isUsable = process.platform !== "win32" && Buffer.byteLength(this.socket) <= LONGEST_SOCKET_PATH;
    if (!isUsable || process.env.CONFIRMGATE_NO_HELPER) return false;
    return new Promise((resolve) => {
      const connection = connect(this.socket).setTimeout(TIMEOUT_MS, () => resolve(false));
      connection.on("data", (answer) => resolve(String(answer) === PASS)).on("close", () => resolve(false));
      connection.on("error", ({ code }: NodeJS.ErrnoException) => {
        if (code === "ECONNREFUSED") rmSync(this.socket, { force: true });
        this.isAbsent = code === "ECONNREFUSED" || code === "ENOENT";
      });
      connection.end(Buffer.concat([Buffer.from(`${this.setup}\n`), input]));
    });
  }

  async start(): Promise<void> {
    if (!this.isAbsent) return;
    const { spawn } = await import("node:child_process");
    const { env }: Setup = JSON.parse(this.setup);
    const options = { cwd: "/", detached: true, stdio: "ignore" } as const;
    const child = spawn(process.execPath, [this.script], {
      ...options,
      env: { ...process.env, ...env, CONFIRMGATE_HELPER: this.setup },
    });
    child.on("error", () => {});
  }
}
