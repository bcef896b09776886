import { createHmac } from "node:crypto";
import { basename } from "node:path";
import { serverEnvironment } from "./stdio.js";
import type { Server } from "./upstream.js";

const LAUNCHERS = /^(node|npx|npm|pnpm|yarn|bunx?|deno|uvx?|python[\d.]*|env|exec|dlx|run)(\.exe|\.cmd)?$|^-|=/;
/** These differ from one start to the next, and say nothing about the server. */
const VOLATILE =
  /^(_|SHLVL|OLDPWD|PWD|TERM_SESSION_ID|SSH_(CLIENT|CONNECTION|TTY|AUTH_SOCK)|TMUX(_PANE)?|WINDOWID|npm_.*|.*_(PID|SESSION_ID))$/;

function labelOf({ words, url }: Server): string {
  if (url !== undefined) return new URL(url).host;
  const program = words.find((word) => !LAUNCHERS.test(basename(word))) ?? "";
  return /^[\w@./\\:-]{1,200}$/.test(program) && !program.includes("://")
    ? program.split(/[\\/]/).slice(-3).join("/")
    : "server";
}

/**
 * The scope of every call to a server. Staging and production often differ only in a variable or a header, so those
 * count too. They may be secrets, so the audit sees only a keyed hash.
 */
export function scopeOf(server: Server, name: string | undefined, secret: string): string {
  const variables = Object.entries(serverEnvironment()).filter(([variable]) => !VOLATILE.test(variable));
  const whole =
    server.url === undefined ? [server.words, process.cwd(), variables.sort()] : [server.url, server.header ?? []];
  const hash = createHmac("sha256", secret)
    .update(`confirmgate mcp server\0${JSON.stringify(whole)}`)
    .digest("hex");
  return `mcp ${name ?? labelOf(server)} ${hash.slice(0, 20)}`;
}
