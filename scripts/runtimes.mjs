// The large tools that only the tests and the reference need.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./shell.mjs";

const cwd = join(root, "scripts/runtimes");

export function runRuntimeTool(name, args, options) {
  const [wanted, installed] = ["package-lock.json", "node_modules/.package-lock.json"].map((file) => join(cwd, file));
  if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(wanted).mtimeMs)
    run("npm", ["ci", "--prefix", cwd], { cwd });
  run(process.execPath, [join(cwd, "node_modules/.bin", name), ...args], options);
}
