import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { newFolder, secret } from "./support/gate.mjs";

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

test("every whole program in the manual runs", (t) => {
  const root = folderOf("confirmgate");
  const pages = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
  const programs = pages.flatMap((page) => [
    ...readFileSync(join(root, page), "utf8").matchAll(/```js\n(import .*?)```/gs),
  ]);
  assert.ok(programs.length > 0);
  const file = join(here, "sample.mjs");
  t.after(() => rmSync(file));
  for (const [, program] of programs) {
    writeFileSync(file, program);
    const printed = execFileSync(process.execPath, [file], {
      cwd: newFolder(),
      env: { CONFIRMGATE_SECRET: secret },
      encoding: "utf8",
    });
    assert.deepEqual(
      printed.split("\n").slice(0, -1),
      [...program.matchAll(/\/\/ prints: (.*)/g)].map(([, line]) => line),
    );
  }
});
