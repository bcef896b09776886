import { chmodSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { GateError } from "../../index.js";
import { createFile, readText } from "./files.js";
import { homePaths } from "./paths.js";

export const newSecret = (): string => Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("hex");

/** Makes the folder, and with `needsKey` its key. Any number of processes may do so at once. */
export function setUpHome(needsKey: boolean): void {
  const { folder, store, key } = homePaths();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A folder that has other uses keeps its mode. Each file of ours is private by itself.
  if (readdirSync(folder).length === 0) chmodSync(folder, 0o700);
  const hasStore = existsSync(store);
  if (!needsKey || existsSync(key)) return;
  if (hasStore)
    throw new GateError("weak_secret", `${store} has no key beside it; restore ${key}, or set CONFIRMGATE_SECRET`);
  createFile(key, `${newSecret()}\n`);
}

/** One secret to a line, newest first. */
export function readSecrets(file: string): string[] {
  const lines = readText(file, "weak_secret")
    .split(/[\r\n]/)
    .map((line) => line.trim());
  const secrets = lines.filter((line) => line !== "" && !line.startsWith("#"));
  if (secrets.length === 0) throw new GateError("weak_secret", `${file} holds no secret`);
  return secrets;
}
