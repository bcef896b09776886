import { existsSync } from "node:fs";
import { GateError, type Policy, type Store } from "../index.js";
import { sqliteStore } from "../stores/sqlite.js";
import { homePaths, readSecrets, setUpHome } from "./folder.js";
import { loadPolicy } from "./policy-file.js";

export { loadPolicy };

export interface HomeOptions {
  /** A policy file. Default: the home's, unless `store` is given. With none, every tool needs confirmation. */
  policy?: string | undefined;
  /** An application's own store, in place of the home's. */
  store?: string | undefined;
  /** A file of secrets. Default: `CONFIRMGATE_SECRET`, or else the home's key. */
  secretFile?: string | undefined;
}

export function policyFile({ policy, store }: HomeOptions): string | undefined {
  const usual = homePaths().policy;
  return policy ?? (store === undefined && existsSync(usual) ? usual : undefined);
}

export async function homePolicy(options: HomeOptions): Promise<Policy> {
  const file = policyFile(options);
  return file === undefined ? { unknown: "confirm" } : loadPolicy(file);
}

/** The policy, store and secret that the `confirmgate` command uses, as options of `createGate`. */
export async function openHome(options: HomeOptions = {}): Promise<{ policy: Policy; store: Store; secret: string[] }> {
  const { store, secretFile } = options;
  const policy = await homePolicy(options);
  const given = secretFile === undefined ? process.env.CONFIRMGATE_SECRET || undefined : readSecrets(secretFile);
  if (store === undefined) setUpHome(given === undefined);
  else if (given === undefined)
    throw new GateError("weak_secret", "a store needs its secret: set CONFIRMGATE_SECRET, or pass --secret-file");
  else if (!existsSync(store)) throw new GateError("store_failed", `there is no store at ${store}`);
  const secret = [given ?? readSecrets(homePaths().key)].flat();
  return { policy, secret, store: sqliteStore(store ?? homePaths().store) };
}
