// The process that `helper-client.ts` starts.

import { existsSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { PASS, type Setup } from "./helper-client.js";
import { passRead } from "./index.js";

const IDLE_MS = 600_000;

const setup = process.env.CONFIRMGATE_HELPER ?? "";
const { name, options, socket }: Setup = JSON.parse(setup);
const opening = Buffer.from(`${setup}\n`);
let usedAt = performance.now();

async function reply(connection: Socket, message: Buffer): Promise<void> {
  usedAt = performance.now();
  // The hook runs into the same error, and reports it.
  if (opening.equals(message.subarray(0, opening.length)))
    await passRead(name, options, message.subarray(opening.length), () => connection.write(PASS)).catch(() => {});
  connection.end();
}

process.umask(0o077);
const server = createServer({ allowHalfOpen: true }, (connection) => {
  const chunks: Buffer[] = [];
  connection.on("error", () => {}).on("data", (chunk) => chunks.push(chunk));
  connection.on("end", () => reply(connection, Buffer.concat(chunks)));
}).listen(socket);

setInterval(() => {
  if (performance.now() - usedAt > IDLE_MS || !existsSync(socket)) server.close();
}, 1000).unref();
