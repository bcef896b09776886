// What some tests need from outside the package. They are skipped without it, except in CI.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const unless = (present, what) => ({ skip: !present && !process.env.CONFIRMGATE_NO_SKIPS && `needs ${what}` });

/** The checkout, for what is not in the package. */
export const repository = process.env.CONFIRMGATE_REPOSITORY ?? fileURLToPath(new URL("../..", import.meta.url));

const corpora = join(repository, "../shared/corpora");
export const corpus = (...path) => join(corpora, ...path);
export const needsCorpora = unless(existsSync(corpora), corpora);

export const runtimes = join(repository, "scripts/runtimes/node_modules");
export const needsRuntimes = unless(existsSync(runtimes), "the runtimes that `npm test` installs");

export const needsSandbox = unless(
  spawnSync("bwrap", ["--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "true"]).status === 0,
  "bubblewrap",
);

const debian = "/usr/lib/postgresql";
const folders = [
  ...process.env.PATH.split(delimiter),
  ...(existsSync(debian) ? readdirSync(debian) : []).map((version) => join(debian, version, "bin")),
];
export const postgresFolder = folders.find((folder) => existsSync(join(folder, "initdb")));
const find = (...names) => folders.flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
export const chromiumPath = process.env.CHROMIUM ?? find("chromium", "chromium-browser", "google-chrome");
export const needsChromium = unless(chromiumPath, "Chromium on PATH, or in CHROMIUM");
export const needsRedis = unless(find("redis-server"), "redis-server");
export const pgBouncerPath = find("pgbouncer") ?? ["/usr/sbin/pgbouncer"].find(existsSync);
export const needsPgBouncer = unless(pgBouncerPath, "PgBouncer");
export const dokuwiki = "/usr/share/dokuwiki";
export const needsWiki = unless(chromiumPath && find("php") && existsSync(dokuwiki), "Debian's dokuwiki and php-cli");
export const needsZsh = unless(find("zsh") && find("bsdtar") && !needsSandbox.skip, "zsh, bsdtar and bubblewrap");
export const needsTmux = unless(find("tmux"), "tmux");
export const needsPostgres = unless(postgresFolder, "a PostgreSQL server");

/** For a longer or a different run of the tests that generate their input. */
export const SCALE = Number(process.env.CONFIRMGATE_SCALE ?? 1);
export const FULL = Boolean(process.env.CONFIRMGATE_FULL);
export const SEED = Number(process.env.CONFIRMGATE_SEED ?? 1);
