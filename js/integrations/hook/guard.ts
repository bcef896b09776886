// Gives the core's guard the facts that it needs, and follows symbolic links for it. The core decides.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { GuardFacts } from "../../../generated/protocol.js";
import { GUARD, type Guarding } from "../../gate/guard.js";
import type { Action, CallOptions, Gate } from "../../index.js";
import { followLinks } from "../links.js";
import type { Host } from "./hosts.js";

/** A tool of the built-in policy by which URLs are inspected. No host has a tool with a space in its name. */
export const URL_CHECK = "confirmgate url";

/** Where a path leads in this process, as far as it exists. It serves where `followLinks` cannot tell, as under `/proc`. */
function resolveExisting(path: string): string {
  const missing: string[] = [];
  for (let known = path; dirname(known) !== known; known = dirname(known)) {
    try {
      return join(realpathSync.native(known), ...missing.reverse());
    } catch {
      missing.push(basename(known));
    }
  }
  return path;
}

export class Guard {
  /** The steps with which a host's settings end, in any folder. */
  private readonly settings: string[];
  private readonly own: string[];

  /** `secrets` may not be read either. */
  constructor(
    private readonly host: Host,
    private readonly secrets: string[],
    others: string[],
  ) {
    const files = [host.settings, ...host.alsoGuarded];
    this.settings = files.map((file) => `${host.folder}/${file}`);
    this.own = [...secrets, ...others, ...files.map((file) => join(host.userFolder(), file))];
  }

  /** For the shell inspector, as a command that starts in `cwd` would name them. */
  protectedPaths(cwd: string): string[] {
    const spelt = this.own.flatMap((path) => [path, relative(cwd, path), relative(homedir(), path)]);
    return [
      ...this.settings,
      ...spelt.map((path) => path.replace(/^(\.\.[\\/])+/, "")).filter((path) => /[^./\\]/.test(path)),
    ];
  }

  /** The least that a call which runs in `cwd` needs, whatever the policy says. */
  floor(gate: Gate, action: Action, cwd: string): CallOptions["floor"] {
    const { host } = this;
    const facts: GuardFacts = {
      shellTool: host.shell,
      fetchTool: host.fetches,
      urlTool: URL_CHECK,
      cwd,
      userHome: homedir(),
      secrets: this.secrets,
      ownFiles: this.own,
      settings: this.settings,
      settingsFolders: [join(cwd, host.folder), host.userFolder()],
    };
    for (;;) {
      const answer = (gate as Gate & Guarding)[GUARD](action, facts);
      if (answer.verdict === "pass") return undefined;
      if (answer.verdict !== "resolve") return { lane: answer.verdict, reason: answer.reason };
      facts.resolved = Object.fromEntries(
        answer.paths.map((path) => [path, followLinks(path) ?? resolveExisting(path)]),
      );
    }
  }
}
