// Builds `dist/`, installing whatever that needs. Each stage is skipped while its inputs are unchanged.

import { existsSync, rmSync } from "node:fs";
import { FOLDER } from "./modules.mjs";
import { root, run } from "./shell.mjs";
import { stage, stageModules } from "./stage.mjs";
import { MODULES } from "./toolchain.mjs";

process.chdir(root);

function installPackages() {
  // When npm runs `prepare` for an install, it has just done this.
  if (process.env.npm_lifecycle_event === "prepare" && existsSync("node_modules/esbuild")) return;
  run("npm", ["ci", "--include=dev"], { env: { ...process.env, CONFIRMGATE_INSTALLING: "1" } });
}

async function buildPackage() {
  rmSync("dist", { recursive: true, force: true });
  await (await import("./bundle.mjs")).bundle();
  await (await import("./extension.mjs")).buildExtension();
}

// `npm ci` runs this script again, as `prepare`.
if (!process.env.CONFIRMGATE_INSTALLING) {
  await stage("node_modules/.confirmgate-stamp", ["package-lock.json"], installPackages);
  await stageModules(MODULES);
  const sources = ["js", "generated", "scripts/bundle.mjs", "scripts/extension.mjs", "package.json", "tsconfig.json"];
  await stage("dist/.stamp", [...sources, `${FOLDER}/.core-stamp`], buildPackage);
}
