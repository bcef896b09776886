// The Python package's tools, in an environment of their own outside the checkout.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, output, root, run } from "./shell.mjs";
import { stageModules } from "./stage.mjs";
import { cache } from "./toolchain.mjs";

const source = join(root, "python");
const digest = createHash("sha256")
  .update(readFileSync(join(source, "pyproject.toml")))
  .digest("hex");
const environment = join(cache, `python-${digest.slice(0, 12)}`);
export const python = join(environment, process.platform === "win32" ? "Scripts" : "bin", "python");

function ensureEnvironment() {
  if (existsSync(join(environment, "ready"))) return;
  const read =
    "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb')); print(*p['project']['dependencies'], *p['dependency-groups']['dev'])";
  const wanted =
    output("python3", ["-c", read], { cwd: source }) ?? fail("the Python package needs python3, 3.11 or later");
  run("python3", ["-m", "venv", environment]);
  run(python, ["-m", "pip", "install", "--quiet", ...wanted.split(" ")]);
  writeFileSync(join(environment, "ready"), "");
}

export function runPythonTool(args, options) {
  ensureEnvironment();
  run(python, ["-m", ...args], { cwd: source, ...options });
}

/** Builds the wheel into `build/`, and installs it. */
export async function installWheel() {
  process.chdir(root);
  await stageModules(["core-json"]);
  const out = join(root, "build/python");
  rmSync(out, { recursive: true, force: true });
  runPythonTool(["build", "--wheel", "--quiet", "--outdir", out]);
  runPythonTool(["pip", "install", "--quiet", "--force-reinstall", "--no-deps", join(out, readdirSync(out)[0])], {
    cwd: out,
  });
}

if (process.argv[1] === import.meta.filename) await installWheel();
