import { runPythonTool } from "./python.mjs";
import { run, runTool } from "./shell.mjs";
import { ensureRust, WASM } from "./toolchain.mjs";

ensureRust();
run("cargo", ["fmt", "--all", "--check"]);
run("cargo", ["fmt", "--manifest-path", "fuzz/Cargo.toml", "--check"]);
run("cargo", [
  "clippy",
  "--locked",
  "--manifest-path",
  "fuzz/Cargo.toml",
  "--target-dir",
  "target",
  "--",
  "--deny",
  "warnings",
]);
for (const target of [[], ["--target", WASM]]) {
  run("cargo", ["clippy", "--locked", "--all-targets", "--all-features", ...target, "--", "--deny", "warnings"]);
}
runTool("@biomejs/biome/bin/biome", "ci", "--error-on-warnings");
runTool("typescript/bin/tsc", "--noEmit");
runPythonTool(["ruff", "format", "--check", "--config", "pyproject.toml", ".", "../bench"]);
runPythonTool(["ruff", "check", "--config", "pyproject.toml", ".", "../bench"]);
runPythonTool(["mypy"]);
run("cargo", ["doc", "--locked", "--no-deps"], { env: { ...process.env, RUSTDOCFLAGS: "--deny warnings" } });
