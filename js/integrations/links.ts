// Follows symbolic links for the core, which does no I/O.

import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { isAbsolute, join, parse, sep } from "node:path";

/** As many as Linux follows. */
const MOST_LINKS = 40;
const LONGEST_PATH = 4096;
/** Links there lead to another place for each process, and a Windows share is another machine. */
const UNRESOLVABLE = /^(\/proc\/|\/dev\/fd\/|\\\\)/;

const namesIn = (path: string) => path.slice(parse(path).root.length).split(sep === "/" ? "/" : /[\\/]/);

function walk(path: string): string | undefined {
  const remaining = namesIn(path);
  let reached = parse(path).root;
  let links = 0;
  for (let name = remaining.shift(); name !== undefined; name = remaining.shift()) {
    const next = join(reached, name);
    if (UNRESOLVABLE.test(next)) return undefined;
    const entry = lstatSync(next, { throwIfNoEntry: false });
    if (!entry?.isSymbolicLink()) {
      // The system's own spelling, where it ignores case or has short names.
      reached = entry ? realpathSync.native(next) : next;
      continue;
    }
    if (++links > MOST_LINKS) return undefined;
    const target = readlinkSync(next);
    remaining.unshift(...namesIn(target));
    if (isAbsolute(target)) reached = parse(target).root;
  }
  return reached;
}

/**
 * Where an absolute path leads, also if its end does not exist yet or a link dangles, since writing would
 * create the file there. Nothing, if that cannot be told.
 */
export function followLinks(path: string): string | undefined {
  try {
    return path.length <= LONGEST_PATH && isAbsolute(path) ? walk(path) : undefined;
  } catch {
    return undefined;
  }
}
