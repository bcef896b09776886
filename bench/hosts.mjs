// A decision and a cycle on each host. `npm test` installs the hosts.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { newProject, RUNTIMES, runIn, serveFolder, startWorker } from "../pkg-tests/support/hosts.mjs";
import { chromiumPath } from "../pkg-tests/support/needs.mjs";
import { installWheel, python } from "../scripts/python.mjs";
import { asciiText, email, nested, numbers, wide } from "./inputs.mjs";
import { report, reportRatio, round } from "./measure.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const IMPORT = 'import { measure } from "./host.mjs";';

function reportHost(name, json) {
  const [decision, small, larger] = JSON.parse(json).map(round);
  report(name, `decision ${decision} µs; cycle ${small} µs, on 1 KB ${larger} µs`);
}

async function javascript(owner) {
  const sources = ["probes/host.mjs", "inputs.mjs", "race.mjs"].map((path) => [
    path.split("/").at(-1),
    readFileSync(here(path)),
  ]);
  const folder = newProject(owner, {
    ...Object.fromEntries(sources),
    "main.mjs": `${IMPORT} console.log(await measure());`,
    "edge.mjs": `${IMPORT} export default { fetch: async () => new Response(await measure()) };`,
    "page.mjs": `${IMPORT} globalThis.measure = measure;`,
  });
  for (const [name, runtime] of Object.entries(RUNTIMES)) reportHost(name, runIn(folder, runtime, "main.mjs"));
  reportHost("workerd", await (await fetch((await startWorker(owner, folder, "edge.mjs")).url)).text());

  const dist = join(folder, "node_modules/confirmgate/dist");
  await build({ entryPoints: [join(folder, "page.mjs")], bundle: true, format: "esm", outfile: join(dist, "page.js") });
  const browser = await chromium.launch({ executablePath: chromiumPath });
  const [page, { url }] = [await browser.newPage(), await serveFolder(owner, dist)];
  await page.goto(`${url}page.js`);
  reportHost("Chromium", await page.evaluate('import("/page.js").then(() => measure())'));
  await browser.close();
}

async function inPython(owner) {
  await installWheel();
  const shapes = [
    ["150 B", email, 2000],
    ["1 KB nested", nested(1000), 500, 2],
    ["64 KB nested", nested(64_000), 10, 2],
    ["1 MB string", asciiText(1e6), 3, 2],
    ["5,000 keys", wide, 5, 2],
    ["5,000 doubles", numbers, 5, 2],
  ];
  const inputs = shapes.map(([, make, count]) => Array.from({ length: count }, (_, n) => make(n)));
  const folder = newProject(owner, { "inputs.json": JSON.stringify(inputs) });
  const { decision, cycles } = JSON.parse(runIn(folder, [python], here("probes/cycle.py")));
  report("Python", `decision ${round(decision)} µs`);
  for (const [index, [name, , , target]] of shapes.entries())
    reportRatio(`Python: cycle, ${name}`, cycles[index], "baseline", target);
}

export default async function () {
  const cleanUps = [];
  const owner = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
  try {
    await javascript(owner);
    await inPython(owner);
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
