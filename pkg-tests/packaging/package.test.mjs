import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const here = dirname(fileURLToPath(import.meta.url));
const folderOf = (name) => dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
const confirmgate = (...args) =>
  spawnSync("npx", ["--no", "--", "confirmgate", ...args], {
    cwd: here,
    encoding: "utf8",
    shell: process.platform === "win32",
  });

test("npx confirmgate demo", () => {
  const { status, stdout, stderr } = confirmgate("demo");
  assert.equal(status, 0, stdout + stderr);
  assert.match(
    stdout,
    /The server received\n {2}GET \/contact\n {2}POST \/contact name=Ana\S+\n {2}POST \/hooks\/deploy \S+\n\n/,
  );
  assert.match(stdout, /The chain of 17 entries verifies/);
});

test("an unknown command fails with a hint", () => {
  const { status, stderr } = confirmgate("dem");
  assert.equal(status, 2);
  assert.match(stderr, /Did you mean demo/);
});

test("the types accept right use and refuse wrong use", () => {
  const options = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--exactOptionalPropertyTypes",
    "--module",
    "nodenext",
    "--target",
    "esnext",
  ];
  // The frameworks' own declarations do not all pass these options.
  for (const input of [["types/usage.ts"], ["--skipLibCheck", "types/adapters.ts"]]) {
    const tsc = [join(folderOf("typescript"), "bin/tsc"), ...options, ...input];
    const { status, stdout } = spawnSync(process.execPath, tsc, { cwd: here, encoding: "utf8" });
    assert.equal(status, 0, stdout);
  }
});
