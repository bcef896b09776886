// Copies a store's raw contents to and from JSON, without the package's help.

import Database from "better-sqlite3";
import { createClient, RESP_TYPES } from "redis";

const base64 = (bytes) => Buffer.from(bytes).toString("base64");

async function withRedis(server, work) {
  const client = await createClient({ url: `redis://127.0.0.1:${server.port}` }).connect();
  return work(client).finally(() => client.destroy());
}

export const DUMPS = {
  SQLite: {
    dump(_, file) {
      const db = new Database(file);
      const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
      const rowsOf = (table) => {
        const columns = db.pragma(`table_info(${table})`).map(({ name }) => `quote(${name})`);
        return db
          .prepare(`SELECT ${columns} FROM ${table}`)
          .raw()
          .all()
          .map((row) => `INSERT INTO ${table} VALUES (${row})`);
      };
      return [
        ...db.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL").pluck().all(),
        ...tables.flatMap(rowsOf),
      ];
    },
    restore(_, file, statements) {
      new Database(`${file}.restored`).exec(statements.join(";")).close();
      return `${file}.restored`;
    },
  },
  PostgreSQL: {
    dump: (server, url) =>
      server
        .dump(url)
        .split("\n")
        .filter((line) => line && !/^(--|\\|SET |SELECT pg_catalog.set_config)/.test(line)),
    restore: (server, url, lines) =>
      server.query(`SET check_function_bodies = false; ${lines.join("\n")}`, url).then(() => url),
  },
  Redis: {
    dump: (server, url) =>
      withRedis(server, async (client) => {
        const raw = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
        return Promise.all(
          (await client.keys(`${new URL(url).searchParams.get("prefix")}:*`))
            .sort()
            .map(async (key) => `${key} ${base64(await raw.dump(key))}`),
        );
      }),
    restore: (server, url, lines) =>
      withRedis(server, async (client) => {
        await client.flushAll();
        for (const [key, dump] of lines.map((line) => line.split(" ")))
          await client.restore(key, 0, Buffer.from(dump, "base64"));
        return url.replace(/prefix=.*/, `prefix=${lines[0].split(":")[0]}`);
      }),
  },
};
