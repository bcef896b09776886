// The filesystem server behind `confirmgate mcp`: a write waits for the command line, and then runs once.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const pathOf = (name) => fileURLToPath(import.meta.resolve(name));
const [bin, server] = [
  join(pathOf("confirmgate"), "../bin.cjs"),
  pathOf("@modelcontextprotocol/server-filesystem/dist/index.js"),
];
const [folder, home] = ["files-", "home-"].map((name) => mkdtempSync(join(tmpdir(), name)));
const env = { CONFIRMGATE_HOME: home };
const confirmgate = (...args) => execFileSync(process.execPath, [bin, ...args], { env, encoding: "utf8" });

const client = new Client({ name: "example", version: "1" });
const args = [bin, "mcp", "--wait", "0", "--", process.execPath, server, folder];
await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" }));

const path = join(folder, "note.txt");
const write = async () =>
  (await client.callTool({ name: "write_file", arguments: { path, content: "Hello" } })).content[0].text;
console.log(await write()); // prints: Not run yet

const [{ id, digest }] = JSON.parse(confirmgate("pending", "--json"));
confirmgate("approve", id, "--digest", digest);
await write();
console.log(readFileSync(path, "utf8")); // prints: Hello
console.log(await write()); // prints: Not run yet

await client.close();
for (const made of [folder, home]) rmSync(made, { recursive: true });
