// Writes the hosts' types and the policy's JSON Schema from the Rust types. They are committed, so a build needs none of this.
// With `--check`, it fails if a file is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";
import { pythonTypes } from "./python-types.mjs";
import { fail, output, root } from "./shell.mjs";
import { ensureRust } from "./toolchain.mjs";

/** The types whose fields a caller passes by name, so that a host has to know the names to refuse any other. */
const OPTIONS = { RUN_OPTIONS: "RunOptions", FILTER: "Filter" };

const banner = (source) => `Generated from ${source} by \`npm run generate\`.`;

function typeScript(schema, name, source) {
  const options = { additionalProperties: false, unreachableDefinitions: true, style: { printWidth: 120 } };
  return compile(schema, name, { ...options, bannerComment: `// ${banner(source)}` });
}

const readOnly = (types) => types.replace(/(\w+|\([^()]*\))\[\]/g, "readonly $1[]");

function optionTable([constant, type], definitions) {
  const kinds = Object.entries(definitions[type].properties).map(
    ([name, schema]) => `  ${name}: "${[schema.type].flat()[0]}",\n`,
  );
  return `/** The kind of value that each field of \`${type}\` takes. */\nexport const ${constant} = {\n${kinds.join("")}} as const;\n`;
}

/** In JavaScript, the core gives and takes `undefined` where JSON has null. */
async function protocolTypes(definitions) {
  // A type that is spelt out would lose its null.
  const keepNull = (_, schema) =>
    schema?.tsType && schema.type?.includes("null") ? { ...schema, tsType: `${schema.tsType} | null` } : schema;
  const spelt = JSON.parse(JSON.stringify(definitions), keepNull);
  const types = await typeScript(
    { title: "Protocol", type: "object", definitions: spelt },
    "Protocol",
    "src/protocol/",
  );
  const tables = Object.entries(OPTIONS).map((pair) => optionTable(pair, definitions));
  const cleaned = types
    .replace(/^export interface Protocol \{\}\n/m, "")
    .replace(
      /\/\*\*\n \* This interface was referenced.*\n.*\n \*\/\n| \*\n \* This interface was referenced.*\n.*\n/g,
      "",
    )
    .replace(/^(?!\s*\*).*/gm, (code) => code.replace(/\bnull\b/g, "undefined"));
  return cleaned + tables.join("");
}

process.chdir(root);
ensureRust();
const printed = output("cargo", ["run", "--locked", "--example=json_schema", "--features=schema"], {
  stdio: ["ignore", "pipe", 2],
});
const { policy, review, fromCore, toCore } = JSON.parse(printed ?? fail("the JSON Schemas could not be generated"));
const protocol = { ...toCore, ...fromCore };

const files = {
  "generated/policy.schema.json": `${JSON.stringify(policy, null, 2)}\n`,
  "generated/policy.ts": readOnly(await typeScript(policy, "policy", "crates/policy/src/lib.rs")),
  "generated/review-model.ts": readOnly(await typeScript(review, "review", "src/review/model.rs")),
  "generated/protocol.ts": await protocolTypes(protocol),
  "python/confirmgate/_protocol.py": pythonTypes(protocol, Object.values(OPTIONS), banner("src/protocol/")),
};
for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (readFileSync(file, "utf8") !== text) fail(`${file} is out of date; run \`npm run generate\``);
}
