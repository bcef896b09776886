import { run, runTool } from "./shell.mjs";
import { ensureBuildTools, WASM } from "./toolchain.mjs";

ensureBuildTools();
run("cargo", ["fmt", "--all", "--check"]);
for (const target of [[], ["--target", WASM]]) {
  run("cargo", ["clippy", "--locked", "--all-targets", "--all-features", ...target, "--", "--deny", "warnings"]);
}
runTool("@biomejs/biome/bin/biome", "ci", "--error-on-warnings");
runTool("typescript/bin/tsc", "--noEmit");
