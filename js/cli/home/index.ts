import type { Policy } from "../../index.js";
import { readText } from "./files.js";
import { type HomeGateOptions, openWith } from "./open.js";
import { type HomeOptions, policyFile } from "./options.js";
import { parsePolicy } from "./policy-text.js";

export type { HomeOptions };

/**
 * Reads and checks a policy in YAML or JSON. An error gives the file, line and column.
 *
 * @example
 * const gate = await createGate({ policy: await loadPolicy("policy.yaml"), store: memoryStore() });
 */
export async function loadPolicy(file: string): Promise<Policy> {
  return parsePolicy(readText(file, "invalid_policy"), file);
}

/**
 * The policy that the `confirmgate` command would use. Without a file, every tool needs confirmation.
 *
 * @example
 * const policy = await homePolicy({});
 */
export async function homePolicy(options: HomeOptions): Promise<Policy> {
  const file = policyFile(options);
  return file === undefined ? { unknown: "confirm" } : loadPolicy(file);
}

/**
 * The policy, store and secret that the `confirmgate` command uses, as options of `createGate`.
 *
 * @example
 * const gate = await createGate(await openHome());
 */
export async function openHome(options: HomeOptions = {}): Promise<HomeGateOptions> {
  return openWith(await homePolicy(options), options);
}
