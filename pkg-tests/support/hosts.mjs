// Small projects that have the package and none of its dependencies, and the hosts that run them.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { repository, runtimes } from "./needs.mjs";

export const installed = fileURLToPath(new URL(".", import.meta.resolve("confirmgate/package.json")));
const tool = (path) => join(runtimes, path);
export const importTool = (path) => import(pathToFileURL(tool(path)));

export const RUNTIMES = {
  [`Node ${process.versions.node.split(".")[0]}`]: [process.execPath],
  "Node 22": [tool("node22/bin/node")],
  "Node 24": [tool("node24/bin/node")],
  Bun: [tool(".bin/bun"), "--no-install"],
  Deno: [tool(".bin/deno"), "run", "--no-prompt"],
};

export function newProject(test, files) {
  const folder = mkdtempSync(join(tmpdir(), "confirmgate-host-"));
  test.after(() => rmSync(folder, { recursive: true, force: true }));
  for (const part of ["package.json", "dist"])
    cpSync(join(installed, part), join(folder, "node_modules/confirmgate", part), { recursive: true });
  cpSync(new URL("../packaging/hosts", import.meta.url), folder, { recursive: true });
  const all = {
    "package.json": '{ "type": "module", "dependencies": { "confirmgate": "*" } }',
    "vectors.mjs": `export default ${readFileSync(join(repository, "vectors/format-1.json"), "utf8")}`,
    ...files,
  };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text);
  return folder;
}

export function runIn(cwd, [command, ...args], ...more) {
  const env = { PATH: process.env.PATH, HOME: cwd, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
  return execFileSync(command, [...args, ...more], { cwd, env, encoding: "utf8" }).trim();
}

export async function serveFolder(test, folder) {
  const fetched = [];
  const server = createServer(({ url }, response) => {
    const file = join(folder, url === "/" ? "index.html" : url);
    fetched.push(basename(file));
    response.setHeader(
      "content-type",
      { js: "text/javascript", html: "text/html" }[file.split(".").at(-1)] ?? "application/octet-stream",
    );
    response.statusCode = existsSync(file) ? 200 : 404;
    response.end(existsSync(file) ? readFileSync(file) : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { url: `http://localhost:${server.address().port}/`, fetched };
}

/** Bundles as Wrangler does, with each wasm import a module of its own, and gives the worker's URL. */
export async function startWorker(test, folder, entry, hasKeeper) {
  const modules = {
    name: "wasm",
    setup: (bundler) => bundler.onResolve({ filter: /\.wasm$/ }, ({ path }) => ({ path, external: true })),
  };
  const options = {
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
  };
  await build({
    ...options,
    entryPoints: [join(folder, entry)],
    outfile: join(folder, "bundle.js"),
    plugins: [modules],
  });
  const dist = "node_modules/confirmgate/dist";
  const wasm = readdirSync(join(folder, dist)).filter((name) => name.endsWith(".wasm"));
  const keeper = `durableObjectNamespaces = [(className = "Keeper", uniqueKey = "keeper", enableSql = true)],
    durableObjectStorage = (localDisk = "disk"), bindings = [(name = "KEEPERS", durableObjectNamespace = "Keeper")],`;
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [(name = "disk", disk = (path = ".", writable = true)), (name = "main", worker = (
        ${hasKeeper ? keeper : ""} compatibilityDate = "2026-01-01",
        modules = [(name = "bundle.js", esModule = embed "bundle.js"), ${wasm.map((name) => `(name = "${name}", wasm = embed "${dist}/${name}")`)}]))],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`,
  );
  const workerd = spawn(tool("workerd/bin/workerd"), ["serve", "config.capnp", "--control-fd=3"], {
    cwd: folder,
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  const exited = once(workerd, "exit");
  const stop = () => workerd.kill("SIGKILL") && exited;
  test.after(stop);
  const [line] = await Promise.race([
    once(workerd.stdio[3], "data"),
    exited.then(() => Promise.reject(new Error("workerd did not start"))),
  ]);
  return { url: `http://127.0.0.1:${JSON.parse(line).port}/`, stop };
}
