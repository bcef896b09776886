import { existsSync } from "node:fs";
import { GateError } from "../../index.js";
import { readSecrets, setUpHome } from "./folder.js";
import { homePaths } from "./paths.js";

export interface HomeOptions {
  /** A policy file. Default: the home's, unless `store` is given. With none, every tool needs confirmation. */
  policy?: string | undefined;
  /** An application's SQLite file, or the URL of its server. Default: `CONFIRMGATE_STORE`, or else the home's. */
  store?: string | undefined;
  /** A file of secrets. Default: `CONFIRMGATE_SECRET`, or else the home's key. */
  secretFile?: string | undefined;
}

/** The environment is the place for a URL with a password, which a process list would show. */
export const namedStore = ({ store }: HomeOptions): string | undefined =>
  store ?? (process.env.CONFIRMGATE_STORE || undefined);

export function policyFile(options: HomeOptions): string | undefined {
  const usual = homePaths().policy;
  return options.policy ?? (namedStore(options) === undefined && existsSync(usual) ? usual : undefined);
}

/** Sets the home up, if it is to be used. */
export function homeSecrets(options: HomeOptions): string[] {
  const { secretFile } = options;
  const given = secretFile === undefined ? process.env.CONFIRMGATE_SECRET || undefined : readSecrets(secretFile);
  if (namedStore(options) === undefined) setUpHome(given === undefined);
  else if (given === undefined)
    throw new GateError("weak_secret", "a store needs its secret: set CONFIRMGATE_SECRET, or pass --secret-file");
  return [given ?? readSecrets(homePaths().key)].flat();
}
