import { homedir } from "node:os";
import { join, resolve } from "node:path";

function stateFolder(): string {
  const { LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (process.platform === "win32") return LOCALAPPDATA || join(homedir(), "AppData/Local");
  return process.platform === "darwin"
    ? join(homedir(), "Library/Application Support")
    : XDG_STATE_HOME || join(homedir(), ".local/state");
}

/** Where an approver's private key goes by default. Hooks and the shell inspector keep an agent out of the home. */
export function approverKeyPath(name: string): string {
  return join(homePaths().folder, `approver-${encodeURIComponent(name)}.pem`);
}

export function homePaths() {
  const folder = resolve(process.env.CONFIRMGATE_HOME || join(stateFolder(), "confirmgate"));
  return { folder, store: join(folder, "gate.db"), key: join(folder, "key"), policy: join(folder, "policy.yaml") };
}
