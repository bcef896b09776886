// Builds the unpacked extension into `dist/extension/`, and its zip for a store.

import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { zipSync } from "fflate";
import { MODULES } from "./toolchain.mjs";

const OUT = "dist/extension";
const source = (path) => `js/extension/${path}`;

/** The policy's parser checks with the main entry, which here is the browser's. */
const forBrowser = {
  name: "browser",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/index\.js$/ }, ({ path, resolveDir }) =>
      resolve(resolveDir, path) === resolve("js/index.js") ? { path: resolve("js/runtimes/web.ts") } : undefined,
    ),
};

export async function buildExtension() {
  cpSync(source("static"), OUT, { recursive: true });
  const common = { bundle: true, minify: true, outdir: OUT, target: "chrome140", plugins: [forBrowser] };
  await build({ ...common, entryPoints: ["shim", "bridge"].map((name) => source(`page/${name}.ts`)) });
  await build({ ...common, entryPoints: [source("views/views.css")] });
  const views = ["panel", "options", "form"].map((name) => [name, source(`views/${name}.ts`)]);
  const entryPoints = { worker: source("worker/index.ts"), ...Object.fromEntries(views) };
  await build({ ...common, entryPoints, format: "esm", loader: { ".css": "text" } });
  for (const name of MODULES) cpSync(`build/wasm/${name}.wasm`, `${OUT}/${name}.wasm`);

  const { outputFiles } = await build({
    entryPoints: [source("rules/static.ts")],
    bundle: true,
    format: "esm",
    write: false,
  });
  const { STATIC_RULES } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  writeFileSync(join(OUT, "rules.json"), JSON.stringify(STATIC_RULES));
  const [manifest, { version }] = [join(OUT, "manifest.json"), "package.json"].map((file) =>
    JSON.parse(readFileSync(file, "utf8")),
  );
  writeFileSync(join(OUT, "manifest.json"), JSON.stringify({ ...manifest, version }, null, 2));

  const files = readdirSync(OUT).map((name) => [name, readFileSync(join(OUT, name))]);
  mkdirSync("build", { recursive: true });
  writeFileSync("build/confirmgate-extension.zip", zipSync(Object.fromEntries(files), { mtime: "2000-01-01" }));
}
