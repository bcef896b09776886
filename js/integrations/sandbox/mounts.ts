// What a sandboxed command sees of the file system, as arguments for bubblewrap.

import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Confinement, GateError } from "../../index.js";

/** Nothing else is there at all, so the home directory and other projects need no hiding. */
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt"];
/** The rest of /etc can hold keys and passwords. */
const SYSTEM_SETTINGS =
  `alternatives ca-certificates gitconfig group host.conf hosts ld.so.cache ld.so.conf ld.so.conf.d localtime
  magic mime.types nsswitch.conf os-release passwd pki/ca-trust pki/tls/certs protocols resolv.conf services ssl/certs
  ssl/openssl.cnf timezone`.split(/\s+/);

/** Directories of generated or downloaded files, which are too large to search before every command. */
const UNSEARCHED = new Set([".git", "node_modules", "site-packages", "__pycache__"]);
const MOST_ENTRIES = 1_000_000;

const isWithin = (path: string, root: string) => path === root || path.startsWith(root === "/" ? root : `${root}/`);

function entriesOf(directory: string): Dirent[] | undefined {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "") ? [] : undefined;
  }
}

/** The real paths of all that is protected below `roots`. */
function findProtected(roots: string[], protects: Confinement["protects"]): string[] {
  const found = new Set<string>();
  const waiting = roots.filter((root) => !roots.some((other) => other !== root && isWithin(root, other)));
  let seen = 0;
  for (let directory = waiting.pop(); directory !== undefined; directory = waiting.pop()) {
    const entries = entriesOf(directory);
    // A directory that cannot be listed may still be entered.
    if (!entries) found.add(directory);
    for (const entry of entries ?? []) {
      if (++seen > MOST_ENTRIES)
        throw new GateError(
          "sandbox_unavailable",
          `there are over ${MOST_ENTRIES} files to search for protected paths`,
        );
      const path = join(directory, entry.name);
      if (!protects(path)) {
        if (entry.isDirectory() && !UNSEARCHED.has(entry.name)) waiting.push(path);
      } else if (existsSync(path)) found.add(realpathSync(path));
    }
  }
  const visible = [...found].filter((path) => roots.some((root) => isWithin(path, root)));
  return visible.filter((path) => !visible.some((other) => other !== path && isWithin(path, other)));
}

export function mountsFor(cwd: string, { readable, writable, protects }: Confinement, granted: boolean): string[] {
  const locate = (given: string) => {
    const path = resolve(cwd, given);
    // An earlier command may have put a link there, to carry the grant elsewhere.
    const problem = !existsSync(path)
      ? "does not exist"
      : realpathSync(path) !== path
        ? "is behind a symbolic link"
        : protects(path) && "is protected";
    if (problem) throw new GateError("sandbox_unavailable", `the sandbox cannot show ${path}, which ${problem}`);
    return path;
  };
  const binds = new Map([cwd, ...readable, ...writable].map((path) => [locate(path), "--ro-bind"]));
  for (const path of granted ? writable : []) binds.set(locate(path), "--bind");
  // Parents first, so that a path's own grant is the one that shows.
  const roots = [...binds.keys()].sort();
  const hide = (path: string) =>
    statSync(path).isDirectory() ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path];
  return [
    ...[...SYSTEM, ...SYSTEM_SETTINGS.map((name) => `/etc/${name}`)].flatMap((path) => ["--ro-bind-try", path, path]),
    ...["--tmpfs", "/tmp"],
    ...roots.flatMap((path) => [binds.get(path) as string, path, path]),
    ...findProtected(roots, protects).flatMap(hide),
    ...["--dev", "/dev", "--proc", "/proc", "--remount-ro", "/"],
  ];
}
