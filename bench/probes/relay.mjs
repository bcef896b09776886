// The least that a proxy with an audit can do: it passes lines on, with one synced write before each call.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import Database from "better-sqlite3";

const [file, command, ...args] = process.argv.slice(2);
const log = new Database(file).exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (entry)");
const insert = log.prepare("INSERT INTO log VALUES (?)");
const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
server.stdout.pipe(process.stdout);
createInterface({ input: process.stdin })
  .on("close", () => server.stdin.end())
  .on("line", (line) => {
    if (JSON.parse(line).method === "tools/call") insert.run(line);
    server.stdin.write(`${line}\n`);
  });
