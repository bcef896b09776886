// Decides one call of a coding agent.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { setUpHome } from "../../cli/home/folder.js";
import { type HomeOptions, homeSecrets, namedStore, policyFile } from "../../cli/home/options.js";
import { gateOwning } from "../../cli/home/owning.js";
import { homePaths } from "../../cli/home/paths.js";
import { storeFile } from "../../cli/home/place.js";
import { checkJsonText } from "../../gate/json-text.js";
import type { CallOptions, Gate, Outcome, Policy, Store } from "../../index.js";
import { sqliteStore } from "../../stores/sqlite/index.js";
import type { ToolContext } from "../../wasm/platform.js";
import { followLinks } from "../links.js";
import { runWithin, waitingReason } from "../wait-timeout.js";
import { Guard } from "./guard.js";
import { hostNamed } from "./hosts.js";
import { firstDirectory, readCall } from "./input.js";
import { knownTools } from "./known-tools.js";
import { failIn, hookPolicy, readPolicy } from "./policy.js";
import type { HookOptions } from "./process.js";

interface Opened {
  gate: Gate;
  store: Store;
  key: string;
}

/** For the helper. A SQLite store opens its file again when it is next used. */
let kept: Opened | undefined;

async function openGate(options: HomeOptions, policy: Policy, secret: string[], tools: ToolContext): Promise<Opened> {
  const key = JSON.stringify([policy, secret, tools]);
  if (kept?.key === key) return kept;
  const isHomes = namedStore(options) === undefined;
  const store = isHomes
    ? sqliteStore(homePaths().store)
    : (await (await import("../../cli/home/index.js")).openHome(options)).store;
  const opened = { gate: await gateOwning({ policy, secret, store, clock: "store" }, tools), store, key };
  if (isHomes) kept = opened;
  return opened;
}

/** Opens the gate for a call, and gives `use` what it needs to run it. */
async function withCall<T>(
  name: string,
  options: HomeOptions,
  input: Buffer,
  use: (run: (options: CallOptions) => Promise<Outcome>, options: CallOptions, isRead: boolean) => Promise<T>,
): Promise<T> {
  const host = hostNamed(name);
  const text = new TextDecoder("utf-8", { fatal: true }).decode(input);
  const call = readCall(host, text);
  const secret = homeSecrets(options);
  const home = homePaths().folder;
  const file = policyFile(options);
  const store = namedStore(options);
  if (store !== undefined) setUpHome(false);
  const conversation = `${name} ${call.session}`;
  const first = firstDirectory(home, conversation, call.hostCwd);
  const files = (...paths: (string | undefined)[]) =>
    paths.flatMap((path) => (path === undefined ? [] : resolve(path)));
  const guard = new Guard(
    host,
    files(home, options.secretFile),
    files(file, store && storeFile(store), fileURLToPath(new URL(".", import.meta.url))),
  );
  const user = file === undefined ? {} : await readPolicy(file, home);
  const policy = hookPolicy(host, user, first, guard.protectedPaths(call.cwd));
  const tools = { known: knownTools(host, user), followLinks, directories: { policy: first, call: call.cwd } };
  // The first directory is fixed for the conversation, so naming only another still binds every approval to its own.
  const place = call.tool === host.shell && !("cwd" in call.args) ? "cwd" : "hostDirectory";
  if (place in call.args) throw new Error(`an argument may not be named ${place}`);
  const action = { tool: call.tool, args: call.cwd === first ? call.args : { ...call.args, [place]: call.cwd } };
  const scope = `${conversation} in ${first.slice(-200).toWellFormed()}`;

  const { gate, store: opened } = await openGate(options, policy, secret, tools).catch((error) => failIn(file, error));
  try {
    checkJsonText(gate, text);
    const isRead = gate.classify(action).lane === "read";
    const floor = guard.floor(gate, action, call.cwd);
    // The host does the executing, so all that is recorded here is that the call was let through.
    const run = (options: CallOptions) => gate.run(action, (_, { lane }) => lane, options);
    const result = await use(run, { scope, purpose: call.purpose, editable: false, floor }, isRead && !floor);
    // This writes the result that a read still owes, and leaves the gate usable.
    await (kept?.gate === gate ? gate.checkpoint() : gate.close());
    return result;
  } finally {
    await opened.close();
  }
}

/** Tells `passed` once a read's entry is durable, which is before the store is closed. */
export function passRead(name: string, options: HomeOptions, input: Buffer, passed: () => void): Promise<void> {
  return withCall(name, options, input, async (run, given, isRead) => {
    if (isRead && (await run(given)).status === "done") passed();
  });
}

/** What to print for the host, if anything. */
export function answer(name: string, options: HookOptions, input: Buffer): Promise<object | undefined> {
  return withCall(name, options, input, async (run, given) => {
    const host = hostNamed(name);
    let outcome = await run(given);
    if (outcome.status === "pending") outcome = await runWithin(options.wait * 1000, outcome, run, given);
    if (outcome.status === "done") return outcome.value === "confirm" ? host.approved : undefined;
    return host.deny(outcome.status === "pending" ? waitingReason(outcome) : outcome.reason);
  });
}
