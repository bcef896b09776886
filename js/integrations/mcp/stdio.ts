// A server that is a command, spoken to on its standard input and output.

import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { lineSplitter } from "../../cli/lines.js";
import { parse, spell } from "./messages.js";
import { GRACE_MS, type Listener, type Upstream } from "./upstream.js";

export function readLines(input: Readable, take: (line: string) => void): void {
  const split = lineSplitter();
  const read = (piece: string) => split(piece).map((line) => take(line));
  input
    .setEncoding("utf8")
    .on("data", read)
    .on("end", () => read("\n"));
}

/** The gate's own variables are left out, since with its secret a server could approve its own calls. */
export function serverEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("CONFIRMGATE_")));
}

export async function startCommand([command = "", ...args]: string[], { receive }: Listener): Promise<Upstream> {
  // On Windows, `npx` and its like are scripts.
  const launch = process.platform === "win32" ? ((await import("cross-spawn")).default as typeof spawn) : spawn;
  const child = launch(command, args, { stdio: ["pipe", "pipe", "inherit"], env: serverEnvironment() });
  await new Promise((started, failed) => {
    child.on("spawn", started).on("error", (error) => failed(new Error(`cannot start the server: ${error.message}`)));
  });
  const ended = new Promise<number>((resolve) => {
    child.on("close", (code) => resolve(code ?? 1));
    child.on("exit", (code) => setTimeout(resolve, GRACE_MS, code ?? 1).unref());
  });
  child.stdin.on("error", () => {});
  readLines(child.stdout, (line) => {
    const message = parse(line);
    if (message) receive(message, line);
  });
  return {
    ended,
    send: (message, line = spell(message)) => child.stdin.write(`${line}\n`),
    async close() {
      child.stdin.end();
      const timers = (["SIGTERM", "SIGKILL"] as const).map((signal, n) =>
        setTimeout(() => child.kill(signal), (n + 1) * GRACE_MS),
      );
      await Promise.race([ended, new Promise((resolve) => timers.push(setTimeout(resolve, 3 * GRACE_MS)))]);
      timers.forEach(clearTimeout);
      // A process that the server has started may still hold the pipe.
      child.stdout.destroy();
    },
  };
}
