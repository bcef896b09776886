// Builds `dist/`, installing whatever that needs. Each stage is skipped while its inputs are unchanged.

import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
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

function buildModule(name, crate, profile, ...flags) {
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
    ...flags,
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
  buildModule("core", "confirmgate", "release", "--features=core-module");
  buildModule("review", "confirmgate", "release", "--features=review-module", "--", "-Copt-level=s");
  buildModule("sql", "confirmgate-sql", "small");
  writeFileSync("generated/policy.schema.json", `${await generateTypes("policy", "policy", "policy/source")}\n`);
  await generateTypes("review", "review-model", "review/model");
}

/** Writes the TypeScript types of some Rust types, and gives their JSON Schema. */
async function generateTypes(kind, file, source) {
  const schema = output("cargo", ["run", "--locked", "--example=json_schema", "--features=schema", kind], {
    stdio: ["ignore", "pipe", 2],
  });
  if (!schema) fail(`the JSON Schema of a ${kind} could not be generated`);
  const { compile } = await import("json-schema-to-typescript");
  const options = { bannerComment: `// Generated from src/${source}.rs.`, additionalProperties: false };
  const types = await compile(JSON.parse(schema), kind, { ...options, unreachableDefinitions: true });
  writeFileSync(`generated/${file}.ts`, types.replace(/(\w+|\([^()]*\))\[\]/g, "readonly $1[]"));
  return schema;
}

async function buildPackage() {
  rmSync("dist", { recursive: true, force: true });
  const { build } = await import("esbuild");
  const entries = {
    index: "js/index.ts",
    sqlite: "js/stores/sqlite.ts",
    web: "js/web.ts",
    postgres: "js/stores/postgres.ts",
    redis: "js/stores/redis.ts",
    indexeddb: "js/stores/indexeddb.ts",
    conformance: "js/conformance/index.ts",
    sandbox: "js/sandbox/index.ts",
    review: "js/review/index.ts",
    terminal: "js/terminal/index.ts",
    home: "js/home/index.ts",
    ai: "js/adapters/ai.ts",
    "openai-agents": "js/adapters/openai-agents.ts",
    langchain: "js/adapters/langchain.ts",
    playwright: "js/playwright/index.ts",
    cli: "js/cli/main.ts",
    hook: "js/hook/index.ts",
    "hook-helper": "js/hook/helper.ts",
  };
  // One file for each entry point starts fastest. They import each other, so there is one GateError.
  function toSibling({ path, resolveDir, kind }) {
    const source = resolve(resolveDir, path).replace(/\.js$/, ".ts");
    const name = Object.keys(entries).find((name) => resolve(entries[name]) === source);
    if (!name || kind === "entry-point") return undefined;
    // By the package's name, the main entry is the one for the host.
    return { path: name === "index" ? "confirmgate" : `./${name}.js`, external: true };
  }
  const siblings = { name: "siblings", setup: (bundler) => bundler.onResolve({ filter: /^\./ }, toSibling) };
  const common = { bundle: true, loader: { ".css": "text" } };
  const page = await build({ ...common, entryPoints: ["js/review/page/app.ts"], minify: true, write: false });
  await build({
    ...common,
    entryPoints: entries,
    outdir: "dist",
    format: "esm",
    platform: "node",
    target: "node20",
    packages: "external",
    plugins: [siblings],
    define: { INBOX_SCRIPT: JSON.stringify(page.outputFiles[0].text) },
  });
  // A hook starts for every tool call. CommonJS starts sooner.
  await build({
    entryPoints: { bin: "js/cli/bin.ts" },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    bundle: true,
    minify: true,
    platform: "node",
    target: "node20",
    packages: "external",
    define: { "import.meta.url": "ownUrl" },
    banner: { js: 'const ownUrl = require("node:url").pathToFileURL(__filename).href;' },
    plugins: [
      {
        name: "lazy",
        setup: (bundler) =>
          bundler.onResolve({ filter: /^\./ }, (found) =>
            found.kind === "dynamic-import" ? toSibling(found) : undefined,
          ),
      },
    ],
  });
  for (const file of ["core.wasm", "sql.wasm", "review.wasm", "policy.schema.json"])
    cpSync(join("generated", file), join("dist", file));
  await (await import("./extension.mjs")).buildExtension(["core.wasm", "review.wasm", "sql.wasm"]);
  runTool("typescript/bin/tsc", "--emitDeclarationOnly", "--outDir", "dist/types");
}

// `npm ci` runs this script again, as `prepare`.
if (!process.env.CONFIRMGATE_INSTALLING) {
  await stage("node_modules/.confirmgate-stamp", ["package-lock.json"], installPackages);
  await stage(
    "generated/.stamp",
    ["src", "sql", "examples/json_schema.rs", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/build.mjs"],
    buildCore,
  );
  await stage("dist/.stamp", ["js", "generated", "scripts", "package.json", "tsconfig.json"], buildPackage);
}
