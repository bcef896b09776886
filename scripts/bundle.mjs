// Builds the package's JavaScript and types into `dist/`.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";
import { minify } from "terser";
import { runTool } from "./shell.mjs";
import { MODULES } from "./toolchain.mjs";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const sourceOf = ({ types }) => types.replace("./dist/types/", "").replace(".d.ts", ".ts");

/** Those that a user can import or require, by the name of their file. */
const PUBLIC = Object.fromEntries(
  Object.entries(exports).flatMap(([path, { import: entry }]) =>
    entry ? [[path.slice(2) || "index", sourceOf(entry)]] : [],
  ),
);
const ENTRIES = {
  ...PUBLIC,
  ...Object.fromEntries(["web", "workerd", "inline"].map((host) => [host, `js/runtimes/${host}.ts`])),
  cli: "js/cli/main.ts",
  hook: "js/integrations/hook/index.ts",
  "hook-helper": "js/integrations/hook/helper.ts",
};

/** One file for each entry point starts fastest. They import each other, so there is one GateError. */
function siblings(ending) {
  function toSibling({ path, resolveDir, kind }) {
    if (/\.(wasm|base64\.js)$/.test(path)) return { path, external: true };
    const source = resolve(resolveDir, path).replace(/\.js$/, ".ts");
    const name = Object.keys(ENTRIES).find((name) => resolve(ENTRIES[name]) === source);
    if (!name || kind === "entry-point") return undefined;
    // By the package's name, the main entry is the one for the host.
    return { path: name === "index" ? "confirmgate" : `./${name}${name in PUBLIC ? ending : ".js"}`, external: true };
  }
  return { name: "siblings", setup: (bundler) => bundler.onResolve({ filter: /^\./ }, toSibling) };
}

async function small(options) {
  const [{ path, text }] = (await build({ ...options, minifySyntax: true, sourcemap: "inline", write: false }))
    .outputFiles;
  const sourceMap = { content: "inline", url: `${basename(path)}.map`, includeSources: true };
  // For an uncaught error, Node prints its class's name and the whole line from which it was thrown.
  const legible = { mangle: { reserved: ["GateError"] }, format: { max_line_len: 1000 } };
  const { code, map } = await minify(text, {
    module: true,
    compress: { passes: 3, lhs_constants: false },
    ...legible,
    sourceMap,
  });
  writeFileSync(path, code);
  writeFileSync(`${path}.map`, map);
}

export async function bundle() {
  const loader = { ".css": "text", ".sql": "text" };
  const page = await build({
    bundle: true,
    loader,
    entryPoints: ["js/ui/inbox/page/app.ts"],
    minify: true,
    write: false,
  });
  const define = { INBOX_SCRIPT: JSON.stringify(page.outputFiles[0].text) };
  const common = { bundle: true, loader, outdir: "dist", platform: "node", target: "node20", packages: "external" };

  const { slim, ...others } = ENTRIES;
  const modern = { ...common, format: "esm", define, plugins: [siblings(".js")] };
  await build({ ...modern, entryPoints: others });
  // Pages load these, so they are small. A service worker may not call `import()`, so it gets them in one file.
  const split = {
    name: "split",
    setup: (bundler) => bundler.onResolve({ filter: /\/lazy\.js$/ }, () => ({ path: "./lazy.js", external: true })),
  };
  const shareError = {
    name: "share",
    setup: (bundler) => bundler.onResolve({ filter: /gate-error/ }, () => ({ path: "./slim.js", external: true })),
  };
  await small({ ...modern, entryPoints: { slim }, plugins: [split] });
  await small({ ...modern, entryPoints: { lazy: "js/gate/lazy.ts" }, plugins: [shareError] });
  await small({ ...modern, entryPoints: { worker: ENTRIES.web }, plugins: [] });
  // A hook starts for every tool call, and CommonJS starts sooner.
  await build({
    ...common,
    entryPoints: { ...PUBLIC, bin: "js/cli/bin.ts" },
    outExtension: { ".js": ".cjs" },
    define: { ...define, "import.meta.url": "ownUrl" },
    banner: { js: '"use strict";\nconst ownUrl = require("node:url").pathToFileURL(__filename).href;' },
    plugins: [siblings(".cjs")],
  });

  for (const name of MODULES) {
    cpSync(`build/wasm/${name}.wasm`, `dist/${name}.wasm`);
    writeFileSync(`dist/${name}.base64.js`, `export default "${readFileSync(`dist/${name}.wasm`, "base64")}";\n`);
  }
  cpSync("generated/policy.schema.json", "dist/policy.schema.json");
  runTool("typescript/bin/tsc", "--emitDeclarationOnly", "--outDir", "dist/types");
  cpSync("dist/types", "dist/types-cjs", { recursive: true });
  writeFileSync("dist/types-cjs/package.json", '{ "type": "commonjs" }\n');
}
