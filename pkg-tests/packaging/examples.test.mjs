import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { newFolder } from "../support/gate.mjs";

const folder = fileURLToPath(new URL("examples", import.meta.resolve("confirmgate/package.json")));

for (const name of readdirSync(folder).filter((name) => name.endsWith(".mjs"))) {
  test(`examples/${name} prints what it says, and the gate takes at most five lines`, () => {
    const program = readFileSync(join(folder, name), "utf8");
    const printed = execFileSync(process.execPath, [join(folder, name)], { cwd: newFolder(), encoding: "utf8" })
      .trimEnd()
      .split("\n");
    const expected = [...program.matchAll(/\/\/ prints: (.*)/g)].map(([, start]) => start);
    assert.deepEqual(
      printed.map((line, n) => line.slice(0, expected[n]?.length)),
      expected,
    );
    assert.ok(program.split("// +\n").length <= 6);
  });
}
