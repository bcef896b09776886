// Compiles the wasm modules into `build/wasm/`.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { output, run } from "./shell.mjs";
import { ensureRust, WASM } from "./toolchain.mjs";

export const FOLDER = "build/wasm";
const isQuick = Boolean(process.env.CONFIRMGATE_QUICK);
export const PROFILE = isQuick ? "quick" : "release";

const FEATURES = { core: "javascript-module", "core-json": "json-module" };
const WASM_FEATURES =
  "BulkMemory BulkMemoryOpt Multivalue MutableGlobals NontrappingFPToInt ReferenceTypes SignExt SIMD128";

/** What `wasm-opt` does, through its library. */
async function optimize(bytes) {
  const { default: binaryen } = await import("binaryen");
  const module = binaryen.readBinary(bytes);
  module.setFeatures(WASM_FEATURES.split(" ").reduce((all, name) => all | binaryen.Features[name], 0));
  binaryen.setOptimizeLevel(2);
  binaryen.setShrinkLevel(1);
  module.optimize();
  return module.emitBinary();
}

/** wasm-bindgen's glue keeps its instance in a variable. Inside a function, each gate gets one of its own. */
const asFactory = (glue) =>
  `export default function instantiate(module) {\n${glue}\nreturn { memory: wasm_bindgen.initSync({ module }).memory, Core: wasm_bindgen.Core };\n}\n`;

export async function buildModules(names) {
  ensureRust();
  mkdirSync(FOLDER, { recursive: true });
  const target = JSON.parse(output("cargo", ["metadata", "--format-version=1", "--no-deps"])).target_directory;
  run("cargo", ["build", "--locked", "--profile=tool", "--package=confirmgate-bindgen"]);
  for (const name of names) {
    // At level 2 the core is an eighth larger, which is past its limit.
    const level = isQuick ? [] : ["-Copt-level=s"];
    const build = ["rustc", "--locked", `--profile=${PROFILE}`, "--lib", "--crate-type=cdylib", "--target", WASM];
    run("cargo", [
      ...build,
      "--no-default-features",
      `--features=${FEATURES[name] ?? `${name}-module`}`,
      "--",
      ...level,
    ]);

    // The shell parser links wasm-bindgen, so every module needs its pass. Only the core needs its glue.
    const bound = mkdtempSync(join(target, "bindgen-"));
    const compiled = join(target, WASM, PROFILE, "confirmgate.wasm");
    run(join(target, "tool/confirmgate-bindgen"), [name === "core" ? "no-modules" : "web", compiled, bound]);
    const bytes = readFileSync(join(bound, "module_bg.wasm"));
    writeFileSync(join(FOLDER, `${name}.wasm`), isQuick ? bytes : await optimize(bytes));
    if (name === "core")
      writeFileSync(join(FOLDER, "core.glue.js"), asFactory(readFileSync(join(bound, "module.js"), "utf8")));
    rmSync(bound, { recursive: true });
  }
}
