// One call of a coding agent's hook. A host runs the tool if its hook fails, so every way out of here but an answer blocks.

import { writeSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { homePaths, setUpHome } from "../home/folder.js";
import { type HomeOptions, homeSecrets, namedStore, policyFile } from "../home/options.js";
import { type CallOptions, createGate, type Gate, type Store } from "../index.js";
import { runWithin, waitingReason } from "../patience.js";
import { sqliteStore } from "../stores/sqlite.js";
import { Guard } from "./guard.js";
import { type Host, hostNamed } from "./hosts.js";
import { firstDirectory, type HookCall, readCall } from "./input.js";
import { hookPolicy, readPolicy } from "./policy.js";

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

function readInput(): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    process.stdin
      .on("error", reject)
      .on("end", () => resolve(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks))));
    process.stdin.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > LARGEST_INPUT) reject(new Error(`its input is larger than ${LARGEST_INPUT} bytes`));
      else chunks.push(chunk);
    });
  });
}

async function openStore(options: HomeOptions): Promise<Store> {
  return namedStore(options) === undefined
    ? sqliteStore(homePaths().store)
    : (await (await import("../home/index.js")).openHome(options)).store;
}

async function decide(
  gate: Gate,
  host: Host,
  call: HookCall,
  args: object,
  given: CallOptions,
  guard: Guard,
  waitMs: number,
) {
  const action = { tool: call.tool, args };
  const options = { ...given, floor: guard.floor(gate, call, gate.classify(action).lane === "read") };
  // The host does the executing, so all that is recorded here is that the call was let through.
  const run = (options: CallOptions) => gate.run(action, (_, { lane }) => lane, options);
  let outcome = await run(options);
  if (outcome.status === "pending") outcome = await runWithin(waitMs, outcome, run, options);
  if (outcome.status === "done") return outcome.value === "confirm" ? host.approved : undefined;
  return host.deny(outcome.status === "pending" ? waitingReason(outcome) : outcome.reason);
}

async function answer(name: string | undefined, options: HookOptions): Promise<object | undefined> {
  const [host, text] = [hostNamed(name), await readInput()];
  const call = readCall(host, text);
  const [secret, { folder: home }, file, store] = [
    homeSecrets(options),
    homePaths(),
    policyFile(options),
    namedStore(options),
  ];
  if (store !== undefined) setUpHome(false);
  const conversation = `${name} ${call.session}`;
  const first = firstDirectory(home, conversation, call.hostCwd);
  const files = (...paths: (string | undefined)[]) =>
    paths.flatMap((path) => (path === undefined || path.includes("://") ? [] : resolve(path)));
  const guard = new Guard(
    host,
    files(home, options.secretFile),
    files(file, store, fileURLToPath(new URL(".", import.meta.url))),
  );
  const policy = hookPolicy(
    host,
    file === undefined ? {} : await readPolicy(file, home),
    first,
    guard.protectedPaths(call.cwd),
  );
  const gate = await createGate({ policy, secret, store: await openStore(options), clock: "store" });
  // Refuses what parsing has changed: a repeated key, or an integer that a double cannot hold.
  gate.digest({ tool: "input", argsJson: text });

  // The first directory is fixed for the conversation, so naming only another still binds every approval to its own.
  const place = call.tool === host.shell && !("cwd" in call.args) ? "cwd" : "hostDirectory";
  if (place in call.args) throw new Error(`an argument may not be named ${place}`);
  const args = call.cwd === first ? call.args : { ...call.args, [place]: call.cwd };
  const given = {
    scope: `${conversation} in ${first.slice(-200).toWellFormed()}`,
    purpose: call.purpose,
    editable: false,
  };
  const output = await decide(gate, host, call, args, given, guard, options.wait * 1000);
  await gate.close();
  return output;
}

export async function runHook(name: string | undefined, options: HookOptions): Promise<never> {
  process.exitCode = BLOCK;
  process.on("uncaughtException", block).on("SIGTERM", block).on("SIGINT", block).on("SIGHUP", block);
  setTimeout(block, (options.wait + SLACK_SECONDS) * 1000, "it ran out of time");
  const output = await answer(name, options).catch(block);
  if (output)
    await new Promise((done) =>
      process.stdout.write(`${JSON.stringify(output)}\n`, (error) => (error ? block(error) : done(error))),
    );
  process.exit(0);
}
