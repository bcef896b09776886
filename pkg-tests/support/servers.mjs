// Real PostgreSQL and Redis servers on loopback, which a test can kill and start again.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { pgBouncerPath, postgresFolder } from "./needs.mjs";
import { until } from "./until.mjs";

const NOBODY = 65_534;
const DURABLE = ["--appendonly", "yes", "--appendfsync", "always"];

/** Below the range that the system hands out to clients, so that it stays free while its server is down. */
async function freePort() {
  for (;;) {
    const probe = createServer().listen(20_000 + Math.floor(Math.random() * 12_000), "127.0.0.1");
    if (
      await once(probe, "listening").then(
        () => false,
        () => true,
      )
    )
      continue;
    const { port } = probe.address();
    await once(probe.close(), "close");
    return port;
  }
}

/** `launch` gives the process, and `isUp` says whether it serves. */
async function supervise(folder, launch, isUp, stopSignal) {
  let [child, exited] = [];
  const end = (signal) => {
    child.kill(signal);
    return exited;
  };
  const server = {
    folder,
    pid: () => child.pid,
    async start() {
      child = launch();
      exited = once(child, "exit");
      await until(isUp);
    },
    kill: () => end("SIGKILL"),
    async stop() {
      await end(stopSignal);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

/** `smallDisk`: its `small` tablespace is a file system of 4 MB, which only the server sees. */
export async function startPostgres({ syncs = false, smallDisk = false, replicaOf } = {}) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "confirmgate-pg-")), await freePort()];
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, stdio: "ignore" };
  const program = (name) => join(dirname(realpathSync(join(postgresFolder, "initdb"))), name);
  const [maker, ...how] = replicaOf
    ? ["pg_basebackup", "-h", "127.0.0.1", "-p", replicaOf.port, "-R", "-c", "fast"]
    : ["initdb", "-E", "UTF8", "--no-locale"];
  execFileSync(program(maker), ["-D", "data", "-U", "test", "--no-sync", ...how], options);
  const small = join(folder, "small");
  mkdirSync(small);
  const [command, ...args] = [
    ...(smallDisk ? ["bwrap", "--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", small] : []),
    ...[program("postgres"), "-D", "data", "-k", "", "-h", "127.0.0.1", "-p", port, ...(syncs ? [] : ["-F"])],
  ];
  const urlOf = (database) => `postgres://test@127.0.0.1:${port}/${database}`;
  async function query(text, url = urlOf("postgres")) {
    const client = new pg.Client(url);
    await client.connect();
    return client.query(text).finally(() => client.end());
  }
  const server = await supervise(
    folder,
    () => spawn(command, args, options),
    () => query("SELECT").catch(() => {}),
    0,
  );
  const postmaster = () => Number.parseInt(readFileSync(join(folder, "data/postmaster.pid"), "utf8"), 10);
  const isUp = () => spawnSync(program("pg_ctl"), ["-D", "data", "status"], options).status === 0;
  if (smallDisk) await query(`CREATE TABLESPACE small LOCATION '${small}'`);
  let count = 0;
  return {
    port,
    query,
    dump: (url) => execFileSync("pg_dump", ["--inserts", "--no-owner", url], { encoding: "utf8" }),
    start: server.start,
    async newUrl() {
      const name = `test${++count}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** As in a crash: every process ends at once, and the next start recovers from the log. */
    async kill() {
      process.kill(postmaster(), "SIGQUIT");
      await until(() => !isUp());
    },
    async stop() {
      if (isUp()) process.kill(postmaster(), "SIGQUIT");
      await server.stop();
    },
  };
}

export async function startRedis(...settings) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "confirmgate-redis-")), await freePort()];
  const send = (...args) =>
    spawnSync("redis-cli", ["-h", "127.0.0.1", "-p", port, ...args], { encoding: "utf8" }).stdout;
  const args = [
    "--port",
    port,
    "--bind",
    "127.0.0.1",
    "--save",
    "",
    "--repl-diskless-sync-delay",
    "0",
    ...DURABLE,
    ...settings,
  ];
  const launch = () => spawn("redis-server", args, { cwd: folder, stdio: "ignore" });
  const server = await supervise(folder, launch, () => send("PING").includes("PONG"), "SIGKILL");
  let count = 0;
  return { ...server, port, send, newUrl: async () => `redis://127.0.0.1:${port}?prefix=test${++count}` };
}

/** In transaction mode, with few connections and no prepared statements. */
export async function startPgBouncer(postgres) {
  const folder = mkdtempSync(join(tmpdir(), "confirmgate-bouncer-"));
  const port = await freePort();
  const settings = {
    listen_addr: "127.0.0.1",
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "any",
    pool_mode: "transaction",
    default_pool_size: 3,
  };
  const lines = [
    "[databases]",
    `* = host=127.0.0.1 port=${postgres.port} user=test`,
    "[pgbouncer]",
    ...Object.entries(settings).map((pair) => pair.join(" = ")),
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), lines.join("\n"));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const launch = () => spawn(pgBouncerPath, ["pgbouncer.ini"], { ...user, cwd: folder, stdio: "ignore" });
  const isUp = () => postgres.query("SELECT", `postgres://test@127.0.0.1:${port}/postgres`).catch(() => {});
  return { ...(await supervise(folder, launch, isUp, "SIGKILL")), port };
}

/** It knows the server as `primary`. */
export async function startSentinel(server) {
  const folder = mkdtempSync(join(tmpdir(), "confirmgate-sentinel-"));
  const port = await freePort();
  writeFileSync(
    join(folder, "sentinel.conf"),
    `port ${port}\nbind 127.0.0.1\nsentinel monitor primary 127.0.0.1 ${server.port} 1\n`,
  );
  const launch = () => spawn("redis-server", ["sentinel.conf", "--sentinel"], { cwd: folder, stdio: "ignore" });
  const isUp = () =>
    /flags\nmaster\n/.test(
      spawnSync("redis-cli", ["-h", "127.0.0.1", "-p", port, "SENTINEL", "MASTER", "primary"]).stdout,
    );
  return { ...(await supervise(folder, launch, isUp, "SIGKILL")), port };
}

export async function startCluster(...settings) {
  const nodes = [];
  for (let n = 0; n < 3; n++)
    nodes.push(await startRedis("--cluster-enabled", "yes", "--cluster-port", await freePort(), ...settings));
  execFileSync("redis-cli", ["--cluster", "create", ...nodes.map(({ port }) => `127.0.0.1:${port}`), "--cluster-yes"]);
  await until(() => nodes.every(({ send }) => send("CLUSTER", "INFO").includes("cluster_state:ok")));
  return {
    nodes,
    newUrl: async () => (await nodes[0].newUrl()).replace("redis:", "redis+cluster:"),
    stop: () => Promise.all(nodes.map((node) => node.stop())),
  };
}

/** Stands between a client and a server. `cut` drops the connection at the next write: before it arrives, or after. */
export async function startProxy(test, url) {
  const sockets = new Set();
  const proxy = { cut: undefined, target: Number(new URL(url).port), roundTrips: 0 };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: proxy.target, host: "127.0.0.1", noDelay: true });
    let [isDeaf, isAsking] = [false, false];
    for (const socket of [client, upstream]) {
      sockets.add(socket.on("error", () => {}));
      socket.on("close", () => [client, upstream].map((end) => end.destroy()));
    }
    client.on("data", (data) => {
      proxy.roundTrips += isAsking ? 0 : 1;
      isAsking = true;
      const cut = data.includes('"event":') ? proxy.cut : undefined;
      if (cut) [proxy.cut, isDeaf] = [undefined, true];
      if (cut === "before") upstream.end(data.subarray(0, data.length >> 1));
      else upstream.write(data);
    });
    upstream.on("data", (data) => {
      isAsking = false;
      if (isDeaf) client.destroy();
      else client.write(data);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close() && sockets.forEach((socket) => void socket.destroy()));
  return Object.assign(proxy, { url: Object.assign(new URL(url), { port: server.address().port }).href });
}
