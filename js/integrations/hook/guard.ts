// Keeps an agent from the gate's own files and commands, whatever the policy says. Paths are resolved here,
// since the core does no I/O and could not follow a symbolic link.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { CallOptions, Gate } from "../../index.js";
import type { Host } from "./hosts.js";
import type { HookCall } from "./input.js";

/** A tool of the built-in policy by which URLs are inspected. No host has a tool with a space in its name. */
export const URL_CHECK = "confirmgate url";

const PATH_ARG = /path|file|director|folder|^(source|destination|include|glob|include_pattern)$/i;
const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$/gm;
/** After a plain word, such as in a commit message, what follows is no subcommand. */
const OWN_COMMAND =
  /(^|[\s/;&|(`])confirmgate(@\S+|\.cmd)?\s+((?![a-z]+\s)(\S+\s+){1,8}?)?(approve|reject|withdraw|resolve|keys|serve|init|hook)\b|CONFIRMGATE_(HOME|SECRET|STORE)=|\$\{?CONFIRMGATE_(HOME|SECRET|STORE)/;
const REMOVES = /(^|[\s/;&|(`])(rm|mv)\s/;
const SEARCHES_WITHIN = /grep|search_file|read_many/i;

type Floor = NonNullable<CallOptions["floor"]>;

/** As far as it exists. Folded, since a file system may ignore case. */
function real(path: string): string {
  try {
    return realpathSync.native(path).toLowerCase();
  } catch {
    return dirname(path) === path ? path : join(real(dirname(path)), basename(path).toLowerCase());
  }
}

const isWithin = (path: string, folder: string) =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

function pathsIn(value: unknown, isPath = false): string[] {
  if (typeof value === "string") return isPath && value.length < 4096 ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    pathsIn(inner, Array.isArray(value) ? isPath : PATH_ARG.test(key)),
  );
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

  private isOwn(path: string): boolean {
    return (
      this.own.some((own) => isWithin(path, real(own))) ||
      this.settings.some((tail) => path.replaceAll(sep, "/").endsWith(`/${tail}`))
    );
  }

  /** `isRead`: the policy would let the call pass as a read. */
  floor(gate: Gate, { tool, args, cwd }: HookCall, isRead: boolean): Floor | undefined {
    const refusal: Floor = {
      lane: "deny",
      reason: "an agent may not use or change the gate's own commands, key, policy or settings",
    };
    const ask = (reason: string): Floor => ({ lane: "confirm", reason });
    const command = [args.command]
      .flat()
      .filter((word) => typeof word === "string")
      .join(" ");
    const isPatch = tool === "apply_patch";
    const plain = isPatch ? "" : command.replace(/["'\\]/g, "");
    const words = [...new Set(plain.split(/[\s;&|<>()=`]+/))]
      .filter((word) => word !== "" && word.length < 4096)
      .slice(0, 1000);
    const patched = isPatch
      ? Object.values(args).flatMap((text) => [...String(text).matchAll(PATCHED_FILE)].map(([, path = ""]) => path))
      : [];
    const named = [...pathsIn(args), ...patched];
    // Most words of a command are no paths, and looking each up would slow every read.
    const likely = isRead ? words.filter((word) => /[./]/.test(word)) : words;
    const locate = (path: string) => real(resolve(cwd, path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir())));
    const paths = [cwd, ...named, ...likely].map(locate);

    const secrets = this.secrets.map(real);
    if (paths.some((path) => secrets.some((secret) => isWithin(path, secret)))) return refusal;
    if (!isRead && (paths.some((path) => this.isOwn(path)) || OWN_COMMAND.test(plain))) return refusal;
    if (!isRead) {
      const folders = [join(cwd, this.host.folder), this.host.userFolder()].map(real);
      const isFolder = (path: string) => folders.includes(path.replace(/[\\/]\*$/, ""));
      return REMOVES.test(plain) && paths.slice(1).some(isFolder) ? refusal : undefined;
    }

    const { protects } = gate.confinement(this.host.shell);
    if ([...named, ...paths.slice(1)].some((path) => protects(path) && !this.isOwn(locate(path))))
      return ask("it names a protected path");
    const searches =
      tool === this.host.shell ? /\b(grep|rg|ag|xargs|find|diff)\b/.test(plain) : SEARCHES_WITHIN.test(tool);
    const roots =
      named.length > 0 && tool !== this.host.shell && !args.glob && !args.include_pattern ? paths.slice(1) : paths;
    if (searches && roots.some((root) => secrets.some((secret) => isWithin(secret, root))))
      return ask("it searches a folder that holds the gate's key");
    if (args.isolation !== undefined) return ask("it starts an agent elsewhere");
    const urls =
      tool === this.host.fetches
        ? typeof args.url === "string"
          ? [args.url]
          : (String(args.prompt).match(/\S+:\/\/\S+/g) ?? [])
        : [];
    const doubt = urls
      .map((url) => gate.classify({ tool: URL_CHECK, args: { method: "GET", url } }))
      .find(({ lane }) => lane !== "read");
    return doubt && ask(doubt.reason);
  }
}
