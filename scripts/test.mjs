// Runs the Rust tests natively and as wasm, then `pkg-tests/` against the packed package, and the wheel's tests.
// With `--git`, it only checks that an install from this repository's last commit builds and runs.
// With `--full`, it runs the tests of races and crashes at their full size.

import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { installWheel, runPythonTool } from "./python.mjs";
import { runRuntimeTool } from "./runtimes.mjs";
import { root, run } from "./shell.mjs";
import { ensureTestTools, MODULES } from "./toolchain.mjs";

/** What the tests use besides the package. Nothing else of this checkout is within their reach. */
const TEST_PACKAGES = Object.keys(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).devDependencies);

const FULL_RUN = ["fleet", "indexeddb", "model"];
const isFull = process.argv.includes("--full");

const project = mkdtempSync(join(tmpdir(), "confirmgate-user-"));
process.on("exit", () => rmSync(project, { recursive: true, force: true }));
const stdio = ["ignore", "inherit", "inherit"];
// npm hands its own settings down to scripts, and they name this checkout.
const userEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);

function install(source, env) {
  writeFileSync(join(project, "package.json"), JSON.stringify({ name: "user", private: true, type: "module" }));
  run("npm", ["install", source], { cwd: project, env });
}

function checkTarball(tarball) {
  const tool = (name, ...args) => runRuntimeTool(name, args, { cwd: project });
  tool("publint", "run", tarball, "--strict");
  const files = [...MODULES.map((name) => `${name}.wasm`), "policy.schema.json"];
  tool("attw", tarball, "--no-definitely-typed", "--format", "ascii", "--exclude-entrypoints", ...files);
}

/** From the wheel, beside the installed npm package, with which it shares a store. */
async function testPython() {
  await installWheel();
  const env = { ...process.env, CONFIRMGATE_NODE_PROJECT: project };
  runPythonTool(["pytest", "--quiet", join(root, "python/tests")], { cwd: project, env, stdio });
}

function testPackage() {
  run("npm", ["pack", "--silent", "--pack-destination", project]);
  const withoutRust = process.env.PATH.split(delimiter).filter((folder) => !existsSync(join(folder, "cargo")));
  // Where cargo shares a folder with Node, that folder has to stay.
  const path = withoutRust.some((folder) => existsSync(join(folder, "npm")))
    ? withoutRust.join(delimiter)
    : process.env.PATH;
  const tarball = join(project, readdirSync(project)[0]);
  if (!isFull) checkTarball(tarball);
  install(tarball, { ...userEnv, PATH: path });
  for (const name of TEST_PACKAGES) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    if (!existsSync(link)) symlinkSync(join(root, "node_modules", name), link, "junction");
  }
  cpSync(join(root, "pkg-tests"), join(project, "tests"), { recursive: true });
  const isWanted = (name) => name.endsWith(".test.mjs") && (!isFull || FULL_RUN.includes(basename(name, ".test.mjs")));
  const files = readdirSync(join(project, "tests"), { recursive: true }).filter(isWanted);
  const env = {
    ...userEnv,
    ...(isFull && { CONFIRMGATE_FULL: "1", CONFIRMGATE_NO_SKIPS: "1" }),
    CONFIRMGATE_REPOSITORY: root,
  };
  run(process.execPath, ["--test", "--test-reporter=spec", ...(isFull ? [] : ["--test-timeout=900000"]), ...files], {
    cwd: join(project, "tests"),
    env,
    stdio,
  });
}

if (process.argv.includes("--git")) {
  install(`git+${pathToFileURL(resolve(root))}`, userEnv);
  run("npm", ["exec", "--", "confirmgate", "demo"], { cwd: project, env: userEnv, stdio });
} else if (isFull) testPackage();
else {
  ensureTestTools();
  run(process.execPath, ["scripts/generate.mjs", "--check"]);
  run("cargo", ["test", "--locked"], { stdio });
  run("wasm-pack", ["test", "--node", "--mode", "no-install", "--", "--locked", "--features=javascript-module"], {
    stdio,
  });
  testPackage();
  await testPython();
}
