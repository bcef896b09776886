// Writes the API reference of every entry point into `build/reference/`, from the source's types and comments.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { runRuntimeTool } from "./runtimes.mjs";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
mkdirSync("build/entries", { recursive: true });
// A page is named after its file, so each entry point gets one with its public name.
const files = Object.entries(exports).flatMap(([path, { import: entry }]) => {
  if (!entry) return [];
  const file = resolve(`build/entries/${path.slice(2) || "index"}.d.ts`);
  writeFileSync(
    file,
    `/** @module confirmgate${path.slice(1)} */\nexport * from "../../${entry.types.replace(".d.ts", ".js")}";\n`,
  );
  return [file];
});
const compilerOptions = { module: "nodenext", target: "esnext", strict: true, skipLibCheck: true, types: ["node"] };
writeFileSync("build/entries/tsconfig.json", JSON.stringify({ compilerOptions, files }));
const options = [
  "--tsconfig",
  "build/entries/tsconfig.json",
  "--out",
  "build/reference",
  "--name",
  "confirmgate",
  "--readme",
  "none",
];
runRuntimeTool("typedoc", [
  ...files,
  ...options,
  "--disableSources",
  "--validation.notExported",
  "false",
  "--treatWarningsAsErrors",
]);
