import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

function spawn(command, args, options) {
  // On Windows, npm is a batch file.
  return spawnSync(command, args, { cwd: root, shell: process.platform === "win32" && command === "npm", ...options });
}

export function fail(message) {
  console.error(`confirmgate: ${message}`);
  process.exit(1);
}

/** Its output goes to standard error by default, since `npm pack` keeps standard output for its result. */
export function run(command, args, options = {}) {
  const { status, error } = spawn(command, args, { stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) fail(`\`${command} ${args.join(" ")}\` failed${error ? `: ${error.message}` : ""}`);
}

/** Runs a script of an installed npm package. */
export function runTool(script, ...args) {
  run(process.execPath, [`node_modules/${script}`, ...args]);
}

/** What a command prints, or `undefined` if it fails or is missing. */
export function output(command, args, options = {}) {
  const { status, stdout } = spawn(command, args, { encoding: "utf8", maxBuffer: 1 << 26, ...options });
  return status === 0 ? stdout.trim() : undefined;
}
