// Builds `dist/`, installing whatever that needs. Each stage is skipped while its inputs are unchanged.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fail, output, root, run } from "./shell.mjs";
import { ensureRust, MODULES, WASM } from "./toolchain.mjs";

process.chdir(root);

const isQuick = Boolean(process.env.CONFIRMGATE_QUICK);
const PROFILE = isQuick ? "quick" : "release";

async function stage(stamp, inputs, work) {
  const below = (path) =>
    statSync(path).isDirectory()
      ? readdirSync(path)
          .sort()
          .flatMap((name) => below(join(path, name)))
      : path;
  const hash = createHash("sha256").update(stamp.startsWith("generated") ? PROFILE : "");
  for (const file of inputs.flatMap(below)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(stamp, { force: true });
  await work();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, digest);
}

function installPackages() {
  // When npm runs `prepare` for an install, it has just done this.
  if (process.env.npm_lifecycle_event === "prepare" && existsSync("node_modules/esbuild")) return;
  run("npm", ["ci", "--include=dev"], { env: { ...process.env, CONFIRMGATE_INSTALLING: "1" } });
}

async function buildModule(name) {
  const target = JSON.parse(output("cargo", ["metadata", "--format-version=1", "--no-deps"])).target_directory;
  const build = ["rustc", "--locked", `--profile=${PROFILE}`, "--lib", "--crate-type=cdylib", "--target", WASM];
  // Only the core is on the path of every call. At level 3 it is larger and no faster.
  const level = `-Copt-level=${name === "core" ? 2 : "s"}`;
  run("cargo", [
    ...build,
    "--no-default-features",
    `--features=${name}-module`,
    "--",
    "-Cstrip=symbols",
    ...(isQuick ? [] : [level]),
  ]);
  const { polish } = await import("./polish.mjs");
  writeFileSync(
    `generated/${name}.wasm`,
    polish(readFileSync(join(target, WASM, PROFILE, "confirmgate.wasm")), isQuick),
  );
}

async function buildCore() {
  ensureRust();
  rmSync("generated", { recursive: true, force: true });
  mkdirSync("generated");
  for (const name of MODULES) await buildModule(name);
  writeFileSync(
    "generated/policy.schema.json",
    `${await generateTypes("policy", "policy", "crates/policy/src/lib.rs")}\n`,
  );
  await generateTypes("review", "review-model", "src/review/model.rs");
}

/** Writes the TypeScript types of some Rust types, and gives their JSON Schema. */
async function generateTypes(kind, file, source) {
  const schema = output("cargo", ["run", "--locked", "--example=json_schema", "--features=schema", kind], {
    stdio: ["ignore", "pipe", 2],
  });
  if (!schema) fail(`the JSON Schema of a ${kind} could not be generated`);
  const { compile } = await import("json-schema-to-typescript");
  const options = { bannerComment: `// Generated from ${source}.`, additionalProperties: false };
  const types = await compile(JSON.parse(schema), kind, { ...options, unreachableDefinitions: true });
  writeFileSync(`generated/${file}.ts`, types.replace(/(\w+|\([^()]*\))\[\]/g, "readonly $1[]"));
  return schema;
}

async function buildPackage() {
  rmSync("dist", { recursive: true, force: true });
  await (await import("./bundle.mjs")).bundle();
  await (await import("./extension.mjs")).buildExtension();
}

// `npm ci` runs this script again, as `prepare`.
if (!process.env.CONFIRMGATE_INSTALLING) {
  await stage("node_modules/.confirmgate-stamp", ["package-lock.json"], installPackages);
  await stage(
    "generated/.stamp",
    [
      "src",
      "crates",
      "examples/json_schema.rs",
      "Cargo.toml",
      "Cargo.lock",
      ".cargo",
      "scripts/build.mjs",
      "scripts/polish.mjs",
    ],
    buildCore,
  );
  await stage(
    "dist/.stamp",
    ["js", "generated", "scripts/bundle.mjs", "scripts/extension.mjs", "package.json", "tsconfig.json"],
    buildPackage,
  );
}
