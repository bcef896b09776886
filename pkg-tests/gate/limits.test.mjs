import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const script = fileURLToPath(new URL("../support/limit.mjs", import.meta.url));
/** 1 GiB of heap, and as much for each wasm module. */
const CAPS = ["--max-old-space-size=1024", "--wasm-max-mem-pages=16384"];
const OF_ARGUMENTS = [
  "one string",
  "hidden characters",
  "numbers",
  "small objects",
  "keys",
  "form fields",
  "query fields",
  "depth",
  "shared references",
];
const OF_INSPECTORS = [
  "a script's bytes",
  "a script's tokens",
  "a script's blocks",
  "SQL's bytes",
  "SQL's depth",
  "GraphQL's bytes",
  "GraphQL's depth",
];

for (const name of [...OF_ARGUMENTS, ...OF_INSPECTORS]) {
  test(`${name}: it works at the limit and is refused past it, in capped memory`, () => {
    // The time limit only ends a stall.
    const { stdout, stderr } = spawnSync(process.execPath, [...CAPS, script, name], {
      encoding: "utf8",
      timeout: 120_000,
    });
    assert.equal(stdout, OF_ARGUMENTS.includes(name) ? "pending\ntoo_large\n" : "done\npending\n", stderr.slice(-1500));
  });
}
