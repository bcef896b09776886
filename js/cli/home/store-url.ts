import { existsSync } from "node:fs";
import { GateError, type Store } from "../../index.js";
import { postgresStore } from "../../stores/postgres/index.js";
import { redisStore } from "../../stores/redis/index.js";
import { inTime, surviveErrors, TIMEOUT_MS } from "../../stores/remote.js";
import { sqliteStore } from "../../stores/sqlite/index.js";
import { storeFile } from "./place.js";

/** A message never quotes the URL, which may hold a password. */
const failure = (message: string, cause?: unknown) => new GateError("store_failed", message, { cause });

function missing(driver: string): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    throw cause.code === "ERR_MODULE_NOT_FOUND"
      ? failure(`this store needs its driver; run \`npm install ${driver}\``)
      : cause;
  };
}

async function openPostgres(url: string): Promise<Store> {
  const { default: pg } = await import("pg").catch(missing("pg"));
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: TIMEOUT_MS });
  return { ...postgresStore(pool), close: async () => void (pool.ending || (await pool.end())) };
}

async function openRedis(text: string): Promise<Store> {
  const { createClient, createCluster } = await import("redis").catch(missing("redis"));
  const url = new URL(text.replace("+cluster:", ":"));
  const [username, password] = [url.username, url.password].map(decodeURIComponent);
  let hasConnected = false;
  // A wrong address fails at once, and a connection that is lost later comes back.
  const reconnectStrategy = (tries: number) => hasConnected && Math.min(50 * 2 ** tries, 1000);
  const socket = url.protocol === "rediss:" ? { reconnectStrategy, tls: true as const } : { reconnectStrategy };
  const defaults = { socket, ...(username && { username }), ...(password && { password }) };
  const client = /^\w+\+cluster:/.test(text)
    ? createCluster({ rootNodes: [{ url: url.href }], defaults })
    : createClient({ url: url.href, socket });
  const close = () => void (client.isOpen && client.destroy());
  surviveErrors(client);
  const store = redisStore(client, {
    ...Object.fromEntries(url.searchParams),
    durable: url.searchParams.get("durable") === "true",
  });
  await inTime<unknown>(client.connect()).catch((cause) => {
    close();
    throw failure(`cannot connect to Redis at ${url.host}: ${cause.message}`, cause);
  });
  hasConnected = true;
  return { ...store, close: () => Promise.resolve(store.close()).finally(close) };
}

function fileOf(place: string): string | undefined {
  try {
    return storeFile(place);
  } catch (error) {
    throw failure((error as Error).message);
  }
}

/** A store with a connection of its own, which it closes. `creates`: a SQLite file need not exist. */
export async function openStore(place: string, creates: boolean): Promise<Store> {
  const file = fileOf(place);
  const url = place.trim();
  if (file === undefined) return url.startsWith("postgres") ? openPostgres(url) : openRedis(url);
  if (!creates && !existsSync(file)) throw failure(`there is no store at ${file}`);
  return sqliteStore(file);
}
