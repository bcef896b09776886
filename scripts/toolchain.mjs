// Finds or installs the Rust tools, and puts them on PATH. They are cached outside the checkout.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fail, output, root, run } from "./shell.mjs";

export const WASM = "wasm32-unknown-unknown";
export const MODULES = ["core", "review", "shell", "sql"];
const CONDA_RUST = "1.96.0";

export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "confirmgate");

function prefer(prefix) {
  process.env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
}

function hasWasmTarget() {
  const libraries = output("rustc", ["--print", "target-libdir", "--target", WASM]);
  return libraries !== undefined && existsSync(libraries);
}

export function ensureRust() {
  if (hasWasmTarget()) return;
  const conda = join(cache, `rust-${CONDA_RUST}`);
  prefer(conda);
  if (hasWasmTarget()) return;
  // micromamba first: it leaves the user's own toolchain as it is.
  if (output("micromamba", ["--version"])) {
    const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM}=${CONDA_RUST}`, "wasm-pack"];
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", conda, "--channel", "conda-forge", ...packages]);
  } else if (output("rustup", ["--version"])) {
    run("rustup", ["target", "add", WASM], { timeout: 300_000 });
  }
  if (!hasWasmTarget()) {
    fail(
      `building needs Rust with the ${WASM} target. Install rustup (https://rustup.rs) or micromamba, and run this again.`,
    );
  }
}

export function ensureCargoTool(command, crate, version) {
  const fits = () =>
    output(command, ["--version"])
      ?.split(" ")
      .some((word) => !version || word === version);
  if (fits()) return;
  const prefix = join(cache, version ? `${command}-${version}` : command);
  prefer(prefix);
  if (fits()) return;
  console.error(`Installing ${crate} into ${prefix}. This takes a few minutes, once.`);
  run("cargo", ["install", crate, "--locked", "--root", prefix, ...(version ? ["--version", version] : [])]);
}

export function ensureTestTools() {
  ensureRust();
  const [, version] = /name = "wasm-bindgen"\r?\nversion = "(.+)"/.exec(readFileSync(join(root, "Cargo.lock"), "utf8"));
  ensureCargoTool("wasm-bindgen", "wasm-bindgen-cli", version);
  ensureCargoTool("wasm-pack", "wasm-pack");
}
