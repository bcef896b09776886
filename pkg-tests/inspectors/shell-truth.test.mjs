// Whatever the inspector calls a read is really run, in the sandbox, with leave to write a scratch tree.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sandboxedShell } from "confirmgate/sandbox";
import fc from "fast-check";
import { newFolder, setUp } from "../support/gate.mjs";
import { commandTable, inspector } from "../support/inspect.mjs";
import { needsSandbox, SCALE, SEED } from "../support/needs.mjs";

const { isRead } = await inspector({ inspect: "shell" }, "command");

const MAKE_TREE = `mkdir src; printf 'b 2\\na 1\\n' > a.txt; cp a.txt b.txt; cp a.txt src/c.rs; echo 'touch ran.txt' > run.sh; chmod +x run.sh
  touch ./-oout.txt ./-i ./-delete; tar czf a.tgz a.txt; git init -qb main .; git add .
  git -c user.name=Ana -c user.email=ana@example.test commit -qm first; git tag v1; git branch topic; echo 3 >> b.txt`;

// Git may refresh the times that its index caches. The objects that it lists would show in the tree.
const DRIVER = `state() { find . -path ./.git/index -o -path ./.git -o -printf '%p %m %s %T@\\n'; }
  cd tree; before=$(state)
  while IFS= read -rd '' command; do
    timeout -s KILL 0.5 bash -c "$command" < a.txt 2>&1 | head -c 10000 > /dev/null
    [ "$(state)" = "$before" ] && continue
    printf '%s\\0' "$command"; cd ..; rm -rf tree; cp -a clean tree; cd tree; before=$(state)
  done < ../commands`;

/** Gives the commands that changed the tree. */
async function thatWrite(commands) {
  const cwd = newFolder();
  execFileSync("bash", ["-ec", `mkdir clean; cd clean; ${MAKE_TREE}`], { cwd });
  cpSync(join(cwd, "clean"), join(cwd, "tree"), { recursive: true });
  writeFileSync(join(cwd, "commands"), commands.map((command) => `${command}\0`).join(""));
  const policy = { tools: { run_command: { inspect: "shell", sandbox: { writable: ["."] } } } };
  const { gate } = await setUp({ policy, ask: () => ({ approved: true, by: "lee" }) });
  const { stdout, stderr, timedOut } = await sandboxedShell(gate, { cwd, timeoutMs: 3_000_000 })({ command: DRIVER });
  assert.deepEqual([stderr, timedOut], ["", false]);
  return stdout.split("\0").slice(0, -1);
}

async function checkReads(t, candidates, fewest) {
  const reads = [...new Set(candidates)].filter(isRead);
  t.diagnostic(`${reads.length} reads of ${candidates.length} commands`);
  assert.ok(reads.length >= fewest, `only ${reads.length} reads`);
  assert.deepEqual(await thatWrite(reads), []);
}

test("the check sees a write", needsSandbox, async () => {
  const writes = ["sort -o out.txt a.txt", "sed -i s/a/b/ a.txt", "git branch other", "sort *.txt", "chmod 600 a.txt"];
  assert.deepEqual(await thatWrite(["ls", ...writes]), writes);
});

test("commands made from the table change nothing", needsSandbox, (t) => {
  const operand = fc.constantFrom(
    "a.txt",
    "b.txt",
    "out.txt",
    "a.tgz",
    "src",
    "HEAD",
    "topic",
    "other",
    "1",
    "p",
    "user.name",
    "./run.sh",
    "--",
    "--output=out.txt",
    "-z",
    "-oout.txt",
    "-i",
  );
  const candidates = commandTable().flatMap(({ names, flags, needs, "+": examples }, index) => {
    const spell = (flag) => flag.replace("-#", "-1").replace(/[=?]$/, "");
    const flag = fc.constantFrom("", ...flags.map(spell));
    const programs = names.map((name) => (name === "@find" ? "find" : name)).filter((name) => !name.startsWith("@"));
    if (programs.length === 0) return examples;
    const made = fc.tuple(
      fc.constantFrom(...programs),
      fc.subarray(needs, { maxLength: Math.min(1, needs.length) }),
      fc.array(flag, { maxLength: 2 }),
      fc.array(fc.oneof(operand, operand, flag), { maxLength: 3 }),
    );
    // If a flag takes a value and the table does not know, it swallows the `--`.
    const probes = flags.map((flag) => `${programs[0]} ${spell(flag)} -- --output=out.txt a.txt`);
    const numRuns = SCALE * (3 * names.length + flags.length);
    return [
      ...examples,
      ...probes,
      ...fc.sample(made, { seed: SEED + index, numRuns }).map((words) => words.flat().join(" ")),
    ];
  });
  return checkReads(t, candidates, 1500);
});

/** `payload` somewhere among random pieces. */
function hidden(starts, pieces, payloads, count) {
  const some = fc.array(fc.constantFrom(...pieces), { maxLength: 4 });
  const parts = fc.tuple(fc.constantFrom(...starts), some, fc.constantFrom(...payloads), some);
  return fc.sample(parts, { seed: SEED, numRuns: SCALE * count }).map((parts) => parts.flat().join(""));
}

test("no quoting hides a command from the inspector but not from bash", needsSandbox, (t) => {
  const pieces = [
    ..."'\"\\`#(){}$;\n <>|&[]!",
    "$(",
    "${x",
    ":-",
    "$'",
    "\\\n",
    "<<A",
    "<<'A'",
    "\nA\n",
    "$((",
    "))",
    "echo ",
    "x=",
    "<(",
    "\t",
    "\u00a0",
  ];
  const payloads = ["touch m", ";touch m;", "\ntouch m\n", "$(touch m)", "`touch m`", ">m", "a[$(touch m)]"];
  return checkReads(
    t,
    hidden(["echo ", "echo '", 'echo "', "cat <<A\n", "echo $(echo ", "[[ ", "x="], pieces, payloads, 60_000),
    500,
  );
});

test("no sed script or awk program hides an effect", needsSandbox, (t) => {
  const sed = hidden(
    ["s/a/", "s/", "/", "y/a/", "a", ":", "b", "#", "s|[", "r"],
    [..."/\\[];\n{}|# ^pa", "[:", ":]", "\\\n"],
    ["w m", "e touch m", "/w m", "\nw m\n"],
    20_000,
  );
  const awkPieces = [...'/\\[]"#\n;()$ ,', "x", "1", "++", "length", "if (x)", "print ", "in", "}{"];
  const awk = hidden(
    ["x", "print ", "x = ", "/", ""],
    awkPieces,
    [';system("touch m");', ';print > "m";', '> "m"', '| "touch m"'],
    30_000,
  );
  return checkReads(
    t,
    [
      ...sed.map((script) => `sed '${script}' a.txt`),
      ...awk.map((program) => `gawk '{${program}}' a.txt; mawk '{${program}}' a.txt`),
    ],
    500,
  );
});
