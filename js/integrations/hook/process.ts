// The process of a hook. A host runs the tool if its hook fails, so every way out of here but an answer blocks.

import { writeSync } from "node:fs";
import type { HomeOptions } from "../../cli/home/options.js";
import { Helper } from "./helper-client.js";

/** The one exit code that blocks on every host. It needs a reason on standard error. */
const BLOCK = 2;
/** What a call may take besides its wait, before it gives up and blocks. */
export const SLACK_SECONDS = 12;
const LARGEST_INPUT = 32 << 20;

export interface HookOptions extends HomeOptions {
  wait: number;
}

export function block(problem: unknown): never {
  try {
    writeSync(2, `confirmgate blocked this call, because its hook failed: ${Object(problem).message ?? problem}\n`);
  } finally {
    process.exit(BLOCK);
  }
}

function readInput(): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    process.stdin.on("error", reject).on("end", () => resolve(Buffer.concat(chunks)));
    process.stdin.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > LARGEST_INPUT) reject(new Error(`its input is larger than ${LARGEST_INPUT} bytes`));
      else chunks.push(chunk);
    });
  });
}

async function respond(name: string, options: HookOptions): Promise<void> {
  const helper = new Helper(name, options);
  const input = await readInput();
  if (await helper.passes(input)) return;
  const output = await (await import("./index.js")).answer(name, options, input);
  if (!output) return helper.start();
  await new Promise((done) =>
    process.stdout.write(`${JSON.stringify(output)}\n`, (error) => (error ? block(error) : done(error))),
  );
}

export async function runHook(name: string, options: HookOptions): Promise<never> {
  process.exitCode = BLOCK;
  process.on("uncaughtException", block).on("SIGTERM", block).on("SIGINT", block).on("SIGHUP", block);
  setTimeout(block, (options.wait + SLACK_SECONDS) * 1000, "it ran out of time");
  await respond(name, options).catch(block);
  process.exit(0);
}
