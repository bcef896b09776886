// Tells the core what an agent's tools are called, so that it can refuse an entry that would never match.

import type { KnownTools } from "../../../generated/protocol.js";
import type { Policy } from "../../index.js";
import { URL_CHECK } from "./guard.js";
import { HOSTS, type Host } from "./hosts.js";

/** Each row has the names that different agents give to one tool. */
const SAME_TOOLS = [
  ["Bash", "run_shell_command"],
  ["Read", "read_file"],
  ["Write", "write_file", "apply_patch"],
  ["Edit", "replace", "apply_patch"],
  ["Glob", "glob"],
  ["Grep", "grep_search"],
  ["WebFetch", "web_fetch"],
  ["WebSearch", "google_web_search"],
];

const namesOf = ({ shell, reads, writes }: Host) => [shell, ...reads, ...writes];

/** `user` is the policy as its author wrote it. */
export function knownTools(host: Host, user: Policy): KnownTools {
  const names = namesOf(host);
  const isForeign = (name: string) => !names.includes(name);
  const counterparts = SAME_TOOLS.flatMap((row) => {
    const own = row.find((name) => names.includes(name));
    const foreign = row.filter(isForeign);
    return own === undefined ? [] : foreign.map((name) => ({ foreign: name, own }));
  });
  return {
    names: [...names, URL_CHECK],
    builtIn: [host.shell, ...host.reads].filter((name) => !Object.hasOwn(user.tools ?? {}, name)),
    mcpSeparator: host.mcpSeparator,
    foreign: Object.values(HOSTS).flatMap(namesOf).filter(isForeign),
    counterparts,
  };
}
