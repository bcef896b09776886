// The MCP proxy as a process, with the official clients or none, and servers to put behind it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createRequestListener } from "@remix-run/node-fetch-server";
import { cli, newHome } from "./command.mjs";
import { all } from "./gate.mjs";
import { until } from "./until.mjs";

export const BANK = [process.execPath, join(import.meta.dirname, "mcp-server.mjs"), "--stdio"];
const policy = {
  unknown: "confirm",
  tools: { look: "read", secrets: "read", redefine: "read", slow: "allow", crash: "allow", drop: "deny" },
};
export const info = { name: "test", version: "1" };
export const pay = (amount, more) => ({ name: "pay", arguments: { amount, ...more } });
export const textOf = ({ content }) => content.map(({ text }) => text).join(" | ");
export const agree = () => ({ action: "accept", content: { approve: true } });

export const CLIENTS = {
  v1: (capabilities) => [new OldClient(info, { capabilities }), OldTransport],
  v2: (capabilities) => [new Client(info, { capabilities }), StdioClientTransport],
  "v2 at 2026-07-28": (capabilities) => [
    new Client(info, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StdioClientTransport,
  ],
};

export async function connect(t, kind, home, args, { elicit, roots, env } = {}) {
  const [client, Transport] = CLIENTS[kind]({
    ...(elicit && { elicitation: { form: {} } }),
    ...(roots && { roots: {} }),
  });
  if (elicit)
    client.setRequestHandler(kind === "v1" ? ElicitRequestSchema : "elicitation/create", ({ params }) =>
      elicit(params),
    );
  if (roots) client.setRequestHandler(kind === "v1" ? ListRootsRequestSchema : "roots/list", () => ({ roots }));
  const all = { ...home.env, LOG: join(home.cwd, "log"), ...env };
  await client.connect(
    new Transport({
      command: process.execPath,
      args: [cli, "mcp", ...args],
      cwd: home.cwd,
      env: all,
      stderr: "ignore",
    }),
  );
  t.after(() => client.close());
  const call = (params, options) =>
    kind === "v1" ? client.callTool(params, undefined, options) : client.callTool(params, options);
  return { client, call };
}

export async function newBank(rules = policy) {
  const home = newHome(rules);
  const log = join(home.cwd, "log");
  writeFileSync(log, "");
  const { gate, approve, audit } = await home.agent();
  const pending = () => until(async () => (await all(gate.pending()))[0]);
  return {
    ...home,
    gate,
    approve,
    audit,
    pending,
    ran: () =>
      readFileSync(log, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

/** The proxy with no client library. `exchange` gives the text of the next line, and `send` its value. */
export async function rawProxy(t, server, options = [], rules = policy) {
  const bank = await newBank(rules);
  const child = spawn(process.execPath, [cli, "mcp", "--wait", "0", ...options, "--", ...server], {
    env: { ...bank.env, LOG: join(bank.cwd, "log") },
  });
  t.after(() => child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function exchange(message) {
    child.stdin.write(`${typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    return (await lines.next()).value ?? "null";
  }
  return { ...bank, child, exchange, send: async (message) => JSON.parse(await exchange(message)) };
}

/** What every request carries from 2026-07-28. */
export const modernMeta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": info,
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** Serves `handle(request)` on loopback, and gives the proxy's arguments for it. */
export async function serve(t, handle) {
  const server = createServer(createRequestListener(handle));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  t.after(stop);
  return Object.assign(["--url", `http://127.0.0.1:${server.address().port}/mcp`], { stop });
}

/** A server whose `answer(message)` gives the rest of a JSON-RPC answer, or a whole `Response`. */
export const serveMessages = (t, answer) =>
  serve(t, async (request) => {
    const message = await request.json();
    const answered = await answer(message);
    return answered instanceof Response ? answered : Response.json({ jsonrpc: "2.0", id: message.id, ...answered });
  });

/** The outcomes that the audit holds, in order. */
export const outcomesOf = async ({ audit }) => (await audit()).flatMap(({ outcome }) => outcome ?? []);
