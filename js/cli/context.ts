// What every command needs: its gate, and a safe way to print.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Gate, GateError, type Policy, type Store } from "../index.js";
import { DEFAULT_WAIT_SECONDS, waitSeconds } from "../integrations/wait-timeout.js";
import { escapeHidden } from "../ui/element/text.js";
import type { ToolContext } from "../wasm/platform.js";
import { type HomeOptions, homePolicy } from "./home/index.js";
import { type HomeGateOptions, openWith } from "./home/open.js";
import { namedStore } from "./home/options.js";
import { gateOwning } from "./home/owning.js";
import { homePaths } from "./home/paths.js";

export const USAGE_ERROR = 2;

interface Needs {
  /** The command enforces the policy. Any other can do without, so that a typo in it locks no operator out. */
  policy?: boolean;
  /** Do not first check that the secret is the store's. */
  anySecret?: boolean;
  tools?: ToolContext;
}

async function open(given: HomeOptions, needs: Needs): Promise<HomeGateOptions> {
  const policy = await homePolicy(given).catch((error): Policy => {
    if (needs.policy || given.policy !== undefined) throw error;
    console.error(`confirmgate: going on without the policy: ${escapeHidden(error.message)}`);
    return { unknown: "confirm" };
  });
  const { folder, store } = homePaths();
  const isNew = namedStore(given) === undefined && !existsSync(store);
  const options = await openWith(policy, given);
  // A mistyped home would otherwise pass for one with nothing pending.
  if (isNew) console.error(`confirmgate: made a new, empty store in ${escapeHidden(folder)}`);
  return options;
}

export async function withGate(
  command: Command,
  work: (gate: Gate, store: Store, options: HomeGateOptions) => Promise<unknown>,
  needs: Needs = {},
): Promise<void> {
  const options = await open(command.optsWithGlobals<HomeOptions>(), needs);
  const gate = await gateOwning(options, needs.tools);
  try {
    // With a wrong secret every request would seem to be missing, and a refusal would spoil the audit.
    if (!needs.anySecret) await gate.checkpoint().catch(explainSecret);
    await work(gate, options.store, options);
  } finally {
    await gate.close();
  }
}

function explainSecret(error: unknown): never {
  if (!(error instanceof GateError && error.code === "store_corrupt")) throw error;
  throw new Error(`this secret does not seem to be the store's: ${error.message}`);
}

export function say(line: string): void {
  console.log(escapeHidden(line));
}

export function sayJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2).split("\n").map(escapeHidden).join("\n"));
}

/** Writes no faster than the reader reads, so that memory stays flat. */
export async function writeLines(lines: AsyncIterable<string> | Iterable<string>): Promise<void> {
  let text = "";
  for await (const line of lines) {
    text += `${line}\n`;
    if (text.length < 1 << 16) continue;
    if (!process.stdout.write(text)) await once(process.stdout, "drain");
    text = "";
  }
  process.stdout.write(text);
}

export function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number up to ${most}.`);
  };
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const waitOption = (): Option =>
  new Option("--wait <seconds>", "how long a held call waits for a decision")
    .argParser(parseWait)
    .default(DEFAULT_WAIT_SECONDS);

function parseWait(text: string): number {
  try {
    return waitSeconds(text);
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}
