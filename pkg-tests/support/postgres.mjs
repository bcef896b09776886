import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { postgresFolder } from "./needs.mjs";

const NOBODY = 65_534;

/** A new server that listens only on a socket in its own folder, and a client of it. */
export async function startPostgres(test) {
  const folder = mkdtempSync(join(tmpdir(), "confirmgate-pg-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, stdio: "ignore" };
  execFileSync(
    join(postgresFolder, "initdb"),
    ["-D", "data", "-U", "test", "-E", "UTF8", "--no-sync", "--no-locale"],
    options,
  );
  const server = spawn(join(postgresFolder, "postgres"), ["-D", "data", "-k", folder, "-h", "", "-F"], options);
  let client;
  test.after(async () => {
    await client?.end();
    server.kill("SIGINT");
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  });
  for (let tries = 0; ; tries++) {
    try {
      client = new pg.Client({ host: folder, user: "test", database: "postgres" });
      await client.connect();
      return client;
    } catch (error) {
      if (tries === 300) throw error;
      await sleep(100);
    }
  }
}
