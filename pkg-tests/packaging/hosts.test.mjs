import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { storeChecks } from "confirmgate/conformance";
import { createGate, memoryStore } from "confirmgate/slim";
import { build } from "esbuild";
import { newPage } from "../support/browser.mjs";
import { importTool, installed, newProject, RUNTIMES, runIn, serveFolder, startWorker } from "../support/hosts.mjs";
import { needsChromium, needsRuntimes } from "../support/needs.mjs";

const IMPORTS = 'import * as api from "confirmgate"; import { checks, suite } from "./suite.mjs";';
const FILES = {
  "main.mjs": `${IMPORTS} suite(api).then(console.log);`,
  "main.cjs": 'import("./suite.mjs").then(({ suite }) => suite(require("confirmgate"))).then(console.log);',
  "page.mjs": `${IMPORTS} globalThis.check = (name) => checks[name](api);`,
  "index.html": '<script type="module" src="/page.mjs"></script>',
};
const node = [process.execPath];
const dist = (name) => readFileSync(join(installed, "dist", name));

test("it is within its sizes, in bytes after gzip", async () => {
  const size = (...names) => names.reduce((sum, name) => sum + gzipSync(dist(name), { level: 9 }).length, 0);
  const modules = readdirSync(join(installed, "dist")).filter((name) => name.endsWith(".wasm"));
  for (const [names, most] of [
    [["core.wasm"], 600_000],
    [modules, 1_200_000],
    [["web.js", "slim.js"], 40_000],
  ])
    assert.ok(size(...names) <= most, `${names}: ${size(...names)}`);
});

test("the main entry pulls in nothing but the gate, on any host", async () => {
  for (const entry of ["index", "inline", "web", "worker", "workerd"]) {
    const options = {
      bundle: true,
      format: "esm",
      platform: "neutral",
      write: false,
      metafile: true,
      external: ["*.wasm", "*.base64.js"],
    };
    const { metafile } = await build({
      ...options,
      absWorkingDir: join(installed, "dist"),
      entryPoints: [`./${entry}.js`],
    });
    assert.deepEqual(
      Object.keys(metafile.inputs).filter((name) => ![entry, "slim", "lazy"].includes(name.slice(0, -3))),
      [],
    );
  }
});

test("the slim entry takes its wasm from the caller, in any form, and asks only for what it needs", async () => {
  for (const form of [
    (bytes) => bytes,
    (bytes) => new WebAssembly.Module(bytes),
    async (bytes) => new Response(bytes),
  ]) {
    const asked = [];
    const host = {
      wasm: (name) => asked.push(name) && form(readFileSync(new URL(import.meta.resolve(`confirmgate/${name}.wasm`)))),
    };
    for (const query of ["read", { inspect: "sql", dialect: "sqlite" }]) {
      const gate = await createGate({ policy: { tools: { query } }, store: memoryStore() }, host);
      assert.equal(gate.classify({ tool: "query", args: { sql: "SELECT 1" } }).lane, "read");
    }
    assert.deepEqual(asked, ["core", "sql"]);
  }
  const options = { policy: {}, store: memoryStore() };
  await assert.rejects(createGate(options), /needs wasm/);
  await assert.rejects(
    createGate(options, { wasm: () => new Response("", { status: 404 }) }),
    /core.wasm could not be fetched/,
  );
});

describe("the shared suite passes", needsRuntimes, () => {
  for (const [name, runtime] of Object.entries(RUNTIMES)) {
    test(`in ${name}`, (t) => {
      const folder = newProject(t, FILES);
      for (const file of name === "Deno" ? ["main.mjs"] : ["main.mjs", "main.cjs"])
        assert.equal(runIn(folder, runtime, file), "passed");
    });
  }

  test("where require cannot load a module", (t) => {
    assert.equal(runIn(newProject(t, FILES), node, "--no-experimental-require-module", "main.cjs"), "passed");
  });

  test("in single-file esbuild bundles, and a webpack build, for Node", async (t) => {
    const folder = newProject(t, FILES);
    for (const [entry, format, outfile] of [
      ["main.mjs", "esm", "a.mjs"],
      ["main.mjs", "cjs", "b.cjs"],
      ["main.cjs", "cjs", "c.cjs"],
    ])
      await build({ absWorkingDir: folder, entryPoints: [entry], bundle: true, platform: "node", format, outfile });
    await webpack(
      folder,
      { entry: "./main.mjs", target: "node", output: { filename: "[name].cjs", path: folder } },
      "server",
    );
    rmSync(join(folder, "node_modules"), { recursive: true });
    for (const file of ["a.mjs", "b.cjs", "c.cjs", "server.cjs"]) assert.equal(runIn(folder, node, file), "passed");
  });

  async function webpack(context, { entry, ...options }, name = "page") {
    const { default: compile } = await importTool("webpack/lib/index.js");
    const stats = await promisify(compile)({
      context,
      entry: { [name]: entry },
      mode: "production",
      performance: false,
      ...options,
    });
    assert.deepEqual([stats.compilation.errors, stats.compilation.warnings], [[], []]);
  }

  async function checkPage(t, url, fetched = []) {
    const page = await newPage(t);
    await page.goto(url);
    await page.waitForFunction("globalThis.check");
    const modules = () => fetched.filter((name) => name.endsWith(".wasm")).length;
    for (const [name, count] of Object.entries({ vectors: 1, cycle: 1, sql: 2, shell: 3, review: 4 })) {
      await page.evaluate((name) => globalThis.check(name), name);
      if (fetched.length > 0) assert.equal(modules(), count, `modules downloaded by ${name}`);
    }
  }

  test("in Chromium, built by Vite, which downloads a module only to use it", needsChromium, async (t) => {
    const root = newProject(t, FILES);
    await (await importTool("vite/dist/node/index.js")).build({ root, logLevel: "warn" });
    const { url, fetched } = await serveFolder(t, join(root, "dist"));
    await checkPage(t, url, fetched);
  });

  test("in Chromium, from Vite's development server", needsChromium, async (t) => {
    const options = {
      root: newProject(t, FILES),
      logLevel: "warn",
      server: { host: "127.0.0.1", port: 0, watch: null },
    };
    const server = await (await (await importTool("vite/dist/node/index.js")).createServer(options)).listen();
    await checkPage(t, server.resolvedUrls.local[0]).finally(() => server.close());
  });

  test("in Chromium, built by webpack", needsChromium, async (t) => {
    const folder = newProject(t, { ...FILES, "index.html": '<meta charset=utf-8><script src="/page.js"></script>' });
    await webpack(folder, { entry: "./page.mjs", output: { path: folder } });
    const { url, fetched } = await serveFolder(t, folder);
    await checkPage(t, url, fetched);
  });

  test("in workerd, whose Durable Object store conforms and outlasts a kill", async (t) => {
    const folder = newProject(t, {});
    let { url, stop } = await startWorker(t, folder, "worker.mjs", true);
    const ask = async (query) => (await fetch(`${url}?${new URLSearchParams(query)}`)).text();
    assert.equal(await ask({}), "passed");
    for (const { name } of storeChecks)
      await t.test(name, async () => assert.equal(await ask({ check: name }), "passed"));
    assert.equal(await ask({ pay: "approve" }), "pending");
    await stop();
    ({ url, stop } = await startWorker(t, folder, "worker.mjs", true));
    const results = await Promise.all(Array.from({ length: 8 }, () => ask({ pay: "run" })));
    assert.deepEqual(results.sort(), [...Array(7).fill("already_used"), "done"]);
    await stop();
  });
});
