import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, type Command } from "commander";
import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { memoryStore } from "../index.js";
import { HOSTS, type Host, hostNamed } from "../integrations/hook/hosts.js";
import { knownTools } from "../integrations/hook/known-tools.js";
import { failIn } from "../integrations/hook/policy.js";
import { type HookOptions, runHook, SLACK_SECONDS } from "../integrations/hook/process.js";
import { say, sayJson, waitOption } from "./context.js";
import { readText, replaceFile } from "./home/files.js";
import { loadPolicy } from "./home/index.js";
import { policyFile } from "./home/options.js";
import { gateOwning } from "./home/owning.js";
import { holdsPassword, wholePlace } from "./home/place.js";

/** So that the hook's own limit, which blocks, comes before the host's, which does not. */
const HOST_SLACK_SECONDS = SLACK_SECONDS + 18;
const OURS = /bin\.cjs['"]? hook /;

function quoted(word: string): string {
  if (/^[\w./:=-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

function groupFor(name: string, { wait, policy, store, secretFile }: HookOptions): object {
  if (store && holdsPassword(store))
    throw new Error("the settings would show the store's password; set CONFIRMGATE_STORE for the agent instead");
  const paths = {
    policy: policy && resolve(policy),
    store: store && wholePlace(store),
    "secret-file": secretFile && resolve(secretFile),
  };
  const flags = Object.entries(paths).flatMap(([flag, path]) => (path ? [`--${flag}`, path] : []));
  const words = [
    process.execPath,
    fileURLToPath(new URL("bin.cjs", import.meta.url)),
    "hook",
    name,
    "--wait",
    `${wait}`,
    ...flags,
  ];
  const home = process.env.CONFIRMGATE_HOME ? `CONFIRMGATE_HOME=${quoted(resolve(process.env.CONFIRMGATE_HOME))} ` : "";
  const plain = words.map(quoted).join(" ");
  // Also where Node is gone or is killed.
  const command =
    process.platform === "win32"
      ? plain
      : `${home}${plain} || { echo 'The confirmgate hook did not let this call through.' >&2; exit 2; }`;
  return { hooks: [hostNamed(name).handler(command, Math.ceil(wait) + HOST_SLACK_SECONDS)] };
}

/** Keeps everything else in the file, comments too, and replaces a hook of ours that is there. */
function install({ event }: Host, file: string, group: object): void {
  const exists = existsSync(file);
  const [text, errors]: [string, ParseError[]] = [(exists && readText(file, "invalid_option").trimEnd()) || "{}", []];
  const groups = parse(text, errors, { allowTrailingComma: true })?.hooks?.[event] ?? [];
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split("\n").length;
    const found = JSON.stringify(text.slice(error.offset, error.offset + Math.min(error.length, 40)));
    throw new Error(
      `${file}:${line}: this is not valid JSON: ${printParseErrorCode(error.error)} at ${found}. Nothing was changed`,
    );
  }
  if (!Array.isArray(groups)) throw new Error(`${file}: hooks.${event} is not a list`);
  const ours = groups.findIndex((one) => one?.hooks?.length === 1 && OURS.test(one.hooks[0]?.command));
  const edits = modify(text, ["hooks", event, ours], group, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(file, `${applyEdits(text, edits)}\n`);
}

/** A policy that the hook refuses would block every call, which is better learnt now than from the agent. */
async function checkPolicy(host: Host, options: HookOptions): Promise<void> {
  const file = policyFile(options);
  if (file === undefined || !existsSync(file)) return;
  const policy = await loadPolicy(file);
  const opening = gateOwning({ policy, store: memoryStore() }, { known: knownTools(host, policy) });
  await opening.catch((error) => failIn(file, error));
}

export function addHookCommand(program: Command): void {
  program
    .command("hook")
    .description("gate a coding agent's tool call, which its host sends on standard input")
    .addArgument(new Argument("<host>").choices(Object.keys(HOSTS)))
    .addOption(waitOption())
    .option("--print", "print the settings that make the host call this hook")
    .option("--install", "add them to the user's settings")
    .option("--project", "with --install: to those of the current directory")
    .action(async (name, flags, command) => {
      const host = hostNamed(name);
      const options = command.optsWithGlobals();
      if (flags.print) return sayJson({ hooks: { [host.event]: [groupFor(name, options)] } });
      if (!flags.install) return runHook(name, options);
      await checkPolicy(host, options);
      const file = join(flags.project ? resolve(host.folder) : host.userFolder(), host.settings);
      install(host, file, groupFor(name, options));
      say(`The hook is in ${file}. Restart the agent${name === "codex" ? ", and trust the hook under /hooks" : ""}.`);
    });
}
