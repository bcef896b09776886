import { after, before, describe } from "node:test";
import { openHome } from "confirmgate/home";
import { sqliteStore } from "confirmgate/sqlite";
import { newFile, secret, setUp } from "./gate.mjs";
import { needsPostgres, needsRedis } from "./needs.mjs";
import { startCluster, startPostgres, startRedis } from "./servers.mjs";

process.env.CONFIRMGATE_SECRET = secret;

async function newSqliteFile() {
  const file = newFile();
  sqliteStore(file).close();
  return file;
}

const KINDS = {
  SQLite: [{}, () => ({ newUrl: newSqliteFile, stop() {} })],
  PostgreSQL: [needsPostgres, startPostgres],
  Redis: [needsRedis, () => startRedis()],
  "Redis Cluster": [needsRedis, startCluster],
};

/** `define` gets the server, which is there once the tests run, and the name of its kind. */
export function onServers(kinds, define) {
  for (const kind of kinds) {
    const [needs, start] = KINDS[kind];
    describe(`on ${kind}`, needs, () => {
      const server = {};
      before(async () => Object.assign(server, await start()));
      after(() => server.stop());
      define(server, kind);
    });
  }
}

export const DURABLE_STORES = Object.keys(KINDS);

/** With a connection of its own, as the command would open it. */
export const openStore = async (url) => (await openHome({ store: url })).store;

export async function gateAt(test, url, options) {
  const agent = await setUp({ store: await openStore(url), clock: Date.now, ...options });
  test.after(() => agent.gate.close().catch(() => agent.store.close()));
  return agent;
}
