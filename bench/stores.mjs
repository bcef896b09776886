// Each store beside bare durable writes through its own driver: one for a read, four for a cycle.

import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { createGate } from "confirmgate";
import { postgresStore } from "confirmgate/postgres";
import { redisStore } from "confirmgate/redis";
import { sqliteStore } from "confirmgate/sqlite";
import pg from "pg";
import { chromium } from "playwright-core";
import { createClient } from "redis";
import { chromiumPath } from "../pkg-tests/support/needs.mjs";
import { startPostgres, startRedis } from "../pkg-tests/support/servers.mjs";
import { startSite } from "../pkg-tests/support/site.mjs";
import { report, round } from "./measure.mjs";
import { policy, timeGrowth, timeStore } from "./store-loops.mjs";

const TARGET = 1.3;
const newFolder = () => mkdtempSync(join(tmpdir(), "confirmgate-bench-"));

/** Each gives its store, a bare write, and what stops it. */
export const SET_UPS = {
  SQLite() {
    const folder = newFolder();
    const bare = new Database(join(folder, "bare.db"));
    bare.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (entry)");
    const insert = bare.prepare("INSERT INTO log VALUES (?)");
    const stop = () => bare.close() && rmSync(folder, { recursive: true });
    return { store: sqliteStore(join(folder, "gate.db")), write: (text) => insert.run(text), stop };
  },
  async PostgreSQL() {
    const server = await startPostgres({ syncs: true });
    const pool = new pg.Pool({ connectionString: await server.newUrl() });
    await pool.query("CREATE TABLE log (entry text)");
    const write = (text) => pool.query("INSERT INTO log VALUES ($1)", [text]);
    return { store: postgresStore(pool), write, stop: () => pool.end().then(server.stop) };
  },
  async Redis() {
    const server = await startRedis();
    const client = await createClient({ url: `redis://127.0.0.1:${server.port}` }).connect();
    return {
      store: redisStore(client),
      write: (text) => client.rPush("log", text),
      stop: () => client.close().then(server.stop),
    };
  },
};

function reportStore(kind, figures) {
  for (const [what, [ours, floor, alone]] of Object.entries(figures)) {
    const figure = `${round(ours)} µs, floor ${round(floor)} µs: costs ${round(ours / floor)}x${alone ? `, its commits alone ${round(alone / floor)}x` : ""}`;
    report(`${kind}: ${what}`, figure, `at most ${TARGET}x`, ours / floor <= TARGET);
  }
}

async function inChromium(grows) {
  const [folder, cleanUps] = [newFolder(), []];
  const { url } = await startSite(
    { after: (cleanUp) => cleanUps.push(cleanUp) },
    join(import.meta.dirname, "probes/tab.mjs"),
  );
  const profile = await chromium.launchPersistentContext(folder, { executablePath: chromiumPath });
  const page = await profile.newPage();
  await page.goto(url);
  const figures = await page.evaluate((grows) => globalThis.measure(grows), grows);
  await profile.close();
  for (const cleanUp of cleanUps) cleanUp();
  rmSync(folder, { recursive: true });
  return figures;
}

export async function onEachStore(grows, show) {
  const isWanted = (kind) => RegExp(process.env.CONFIRMGATE_STORES ?? "", "i").test(kind);
  for (const [kind, setUp] of Object.entries(SET_UPS).filter(([kind]) => isWanted(kind))) {
    const { store, write, stop } = await setUp();
    const gate = await createGate({ policy, store, secret: randomBytes(32) });
    show(kind, await (grows ? timeGrowth(gate, store, write) : timeStore(gate, store, write)));
    await gate.close();
    await stop();
  }
  if (isWanted("IndexedDB")) show("IndexedDB", await inChromium(grows));
}

export default () => onEachStore(false, reportStore);
