// Builds `dist/`, installing whatever that needs. Each stage is skipped while its inputs are unchanged.

import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fail, output, root, run, runTool } from "./shell.mjs";
import { ensureBuildTools, WASM } from "./toolchain.mjs";

process.chdir(root);

async function stage(stamp, inputs, work) {
  const below = (path) =>
    statSync(path).isDirectory()
      ? readdirSync(path)
          .sort()
          .flatMap((name) => below(join(path, name)))
      : path;
  const hash = createHash("sha256");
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

function buildModule(name, crate, profile) {
  const target = JSON.parse(output("cargo", ["metadata", "--format-version=1", "--no-deps"])).target_directory;
  const [built, bound] = [
    join(target, WASM, profile, `${crate.replace("-", "_")}.wasm`),
    join(target, "bindgen", name),
  ];
  run("cargo", [
    "rustc",
    "--locked",
    "--package",
    crate,
    "--profile",
    profile,
    "--lib",
    "--crate-type=cdylib",
    "--target",
    WASM,
  ]);
  const options = ["--target=no-modules", "--remove-name-section", "--remove-producers-section", "--out-name", name];
  run("wasm-bindgen", [built, ...options, "--out-dir", dirname(bound)]);
  cpSync(`${bound}_bg.wasm`, `generated/${name}.wasm`);
  // The glue holds one instance in its own variables. A function around it gives each gate its own.
  const [glue, types] = ["js", "d.ts"].map((ending) => readFileSync(`${bound}.${ending}`, "utf8"));
  writeFileSync(`generated/${name}.js`, `export function bind() {\n${glue}\nreturn wasm_bindgen;\n}\n`);
  const initSync = "initSync(input: { module: WebAssembly.Module }): { memory: WebAssembly.Memory }";
  writeFileSync(`generated/${name}.d.ts`, `${types}\nexport function bind(): typeof wasm_bindgen & { ${initSync} };\n`);
}

async function buildCore() {
  ensureBuildTools();
  rmSync("generated", { recursive: true, force: true });
  buildModule("core", "confirmgate", "release");
  buildModule("sql", "confirmgate-sql", "small");

  const schema = output("cargo", ["run", "--locked", "--example=policy_schema", "--features=schema"], {
    stdio: ["ignore", "pipe", 2],
  });
  if (!schema) fail("the policy's JSON Schema could not be generated");
  writeFileSync("generated/policy.schema.json", `${schema}\n`);
  const { compile } = await import("json-schema-to-typescript");
  const types = await compile(JSON.parse(schema), "Policy", {
    bannerComment: "// Generated from src/policy/source.rs.",
  });
  writeFileSync("generated/policy.ts", types.replace(/(\w+|\([^()]*\))\[\]/g, "readonly $1[]"));
}

async function buildPackage() {
  rmSync("dist", { recursive: true, force: true });
  const { build } = await import("esbuild");
  const entries = {
    index: "js/index.ts",
    sqlite: "js/stores/sqlite.ts",
    sandbox: "js/sandbox/index.ts",
    cli: "js/cli/main.ts",
  };
  // One file for each entry point starts fastest. They import each other, so there is one GateError.
  const siblings = {
    name: "siblings",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^\..*\/(index|sqlite)\.js$/ }, ({ path }) => ({
        path: `./${path.split("/").pop()}`,
        external: true,
      })),
  };
  await build({
    entryPoints: entries,
    outdir: "dist",
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    packages: "external",
    plugins: [siblings],
  });
  for (const file of ["core.wasm", "sql.wasm", "policy.schema.json"])
    cpSync(join("generated", file), join("dist", file));
  runTool("typescript/bin/tsc", "--emitDeclarationOnly", "--outDir", "dist/types");
}

// `npm ci` runs this script again, as `prepare`.
if (!process.env.CONFIRMGATE_INSTALLING) {
  await stage("node_modules/.confirmgate-stamp", ["package-lock.json"], installPackages);
  await stage(
    "generated/.stamp",
    ["src", "sql", "examples/policy_schema.rs", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/build.mjs"],
    buildCore,
  );
  await stage("dist/.stamp", ["js", "generated", "package.json", "tsconfig.json"], buildPackage);
}
