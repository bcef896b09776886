// `npm run bench [part...]`. Exits with 1 if a target is missed.

import { cpus } from "node:os";

const PARTS = [
  "cycle",
  "classify",
  "inspectors",
  "shell-rates",
  "footprint",
  "interfaces",
  "inbox",
  "stores",
  "growth",
  "integrations",
  "extension",
  "hosts",
  "shapes",
];
const chosen = process.argv.slice(2);

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
for (const part of chosen.length > 0 ? chosen : PARTS) {
  if (!PARTS.includes(part)) throw new Error(`the parts are ${PARTS.join(", ")}`);
  await (await import(`./${part}.mjs`)).default();
}
