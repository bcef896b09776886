// How often the shell inspector asks, beside safe-chains. The commands are classified, never run.

import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { output, root, run } from "../scripts/shell.mjs";
import { ensureRust } from "../scripts/toolchain.mjs";
import { actionOf, corpus, gate } from "./inspectors.mjs";
import { report } from "./measure.mjs";

/**
 * Model-labelled, without either tool's answer in view: the first commands of each corpus in the order of
 * their SHA-256. r: only reads, given ordinary values. w: does not. -: malformed.
 */
const LABELS = {
  "mini-swe-agent": "rrrrrrwrrrwrwrwwrwwwrrwrwrrrrrwrrrwwrrrwwrrwrrrwwrwwwrwrwrrw",
  nl2bash: [
    "rrrwwrrwrwwwwrrrrrrwwrwwwrwrrrrwrwrrwrrrrrrwwrrwr-wrrrwrrrwwrwrrwrrwrwrwwrwr-rww",
    "rwwwrrrrwrrrrwrw-rrwwr-rrwwrrwwwrrwrrrrwrrrwrrrrwrrwrrrrrwwrwwrrrrrrrwrrrrrwrwrr",
    "rwwrwwwwwwrwrrwrwwwwwrrrrrrrrrww-rwrrwrrwrrrrwrwr-wrwwrwrrrwrrrrwr-r-wwwwrrwr-rr",
  ].join(""),
};

function safeChains(commands) {
  ensureRust();
  const target = join(root, "target/safe-chains");
  run("cargo", [
    "build",
    "--locked",
    "--quiet",
    "--manifest-path",
    "bench/safe-chains/Cargo.toml",
    "--target-dir",
    target,
  ]);
  const cwd = mkdtempSync(join(tmpdir(), "confirmgate-bench-"));
  const verdicts = output(join(target, "debug/safe-chains-driver"), [], { cwd, input: commands.join("\0") });
  rmSync(cwd, { recursive: true });
  return [...verdicts].map((verdict) => verdict === "1");
}

export default function () {
  const sample = [];
  for (const [name, labels] of Object.entries(LABELS)) {
    const commands = corpus(`${name}/commands.jsonl`).map(({ command }) => command);
    const theirs = safeChains(commands);
    const rows = commands.map((command, index) => ({
      ours: gate.classify(actionOf("command", command)).lane === "read",
      theirs: theirs[index],
      hash: createHash("sha256").update(command).digest("hex"),
    }));
    const count = (ours, theirs) => rows.filter((row) => row.ours === ours && row.theirs === theirs).length;
    report(
      `${name}, ${rows.length} commands`,
      `both pass ${count(true, true)}, only we ${count(true, false)}, only they ${count(false, true)}`,
    );
    rows.sort((a, b) => (a.hash < b.hash ? -1 : 1));
    sample.push(...[...labels].map((label, index) => ({ ...rows[index], label })));
  }
  for (const [what, label, passes] of [
    ["needless asks", "r", false],
    ["wrong reads", "w", true],
  ]) {
    const rows = sample.filter((row) => row.label === label);
    const [ours, theirs] = ["ours", "theirs"].map((side) => rows.filter((row) => row[side] === passes).length);
    const [target, met] = passes ? ["none", ours === 0] : ["half", ours <= theirs / 2];
    report(what, `${ours} of ${rows.length}, safe-chains ${theirs}`, target, met);
  }
}
