// Whatever the inspector calls a read is really run, in the sandbox, with leave to write a scratch tree.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sandboxedShell } from "confirmgate/sandbox";
import fc from "fast-check";
import { newFolder, setUp } from "../support/gate.mjs";
import { commandTable, inspector } from "../support/inspect.mjs";
import { needsSandbox, needsZsh, SCALE, SEED } from "../support/needs.mjs";

const { isRead } = await inspector({ inspect: "shell" }, "command");

const MAKE_TREE = `mkdir src; printf 'b 2\\na 1\\n' > a.txt; cp a.txt b.txt; cp a.txt src/c.rs; printf '#!/bin/sh\\n: > ran.txt\\n' > run.sh; chmod +x run.sh
  touch ./-oout.txt ./-i ./-delete; tar czf a.tgz a.txt; touch 1 2; mkdir bin; cp run.sh bin/ls; git init -qb main .; git add .
  git -c user.name=Ana -c user.email=ana@example.test commit -qm first; git tag v1; git branch topic; echo 3 >> b.txt`;

// Git may refresh the times that its index caches. The objects that it lists would show in the tree.
const driver = (shell) => `state() { find . -path ./.git/index -o -path ./.git -o -printf '%p %m %s %T@\\n'; }
  cd tree; before=$(state)
  while IFS= read -rd '' command; do
    timeout -s KILL 0.5 ${shell} -c "$command" < a.txt 2>&1 | head -c 10000 > /dev/null
    [ "$(state)" = "$before" ] && continue
    printf '%s\\0' "$command"; cd ..; rm -rf tree; cp -a clean tree; cd tree; before=$(state)
  done < ../commands`;

const BASH = "bash";
/** As on macOS, where `tar` is bsdtar. */
const ZSH = 'env PATH="$PWD/../macos:$PATH" zsh -f';

/** Gives the commands that changed the tree. */
async function thatWrite(commands, shell = BASH) {
  const cwd = newFolder();
  mkdirSync(join(cwd, "macos"));
  symlinkSync("/usr/bin/bsdtar", join(cwd, "macos/tar"));
  execFileSync("bash", ["-ec", `mkdir clean; cd clean; ${MAKE_TREE}`], { cwd });
  cpSync(join(cwd, "clean"), join(cwd, "tree"), { recursive: true });
  writeFileSync(join(cwd, "commands"), commands.map((command) => `${command}\0`).join(""));
  const policy = { tools: { run_command: { inspect: "shell", sandbox: { writable: ["."] } } } };
  const { gate } = await setUp({ policy, ask: () => ({ approved: true, by: "lee" }) });
  const { stdout, stderr, timedOut } = await sandboxedShell(gate, { cwd, timeoutMs: 3_000_000 })({
    command: driver(shell),
  });
  assert.deepEqual([stderr, timedOut], ["", false]);
  return stdout.split("\0").slice(0, -1);
}

/** The keys of one of zsh's own tables. */
const zshNames = (table) =>
  execFileSync("zsh", ["-fc", `print -rl -- \${(k)${table}}`], { env: { PATH: process.env.PATH }, encoding: "utf8" })
    .trim()
    .split("\n");

async function checkReads(t, candidates, fewest, shells = [BASH]) {
  const reads = [...new Set(candidates)].filter(isRead);
  t.diagnostic(`${reads.length} reads of ${candidates.length} commands`);
  assert.ok(reads.length >= fewest, `only ${reads.length} reads`);
  for (const shell of shells) assert.deepEqual(await thatWrite(reads, shell), [], shell);
}

test("the check sees a write", needsSandbox, async () => {
  const writes = ["sort -o out.txt a.txt", "sed -i s/a/b/ a.txt", "git branch other", "sort *.txt", "chmod 600 a.txt"];
  assert.deepEqual(await thatWrite(["ls", ...writes]), writes);
});

test("the check sees what only zsh and bsdtar write", needsZsh, async () => {
  const writes = [
    "path=./bin; ls",
    "NULLCMD=./run.sh; >/dev/null",
    "printf %d 'path[$(touch m)]'",
    "x='PATH[$(touch m)]'; echo $x[x]",
    "x='*(e:touch m:)'; ls $~x",
    "tar -xzf a.tgz a.txt -O",
    "uniq a.txt 12>/dev/null",
    "{ echo } always { touch m; }",
  ];
  assert.deepEqual([await thatWrite(writes, ZSH), await thatWrite(writes, BASH)], [writes, []]);
  assert.deepEqual(writes.filter(isRead), []);
});

test("commands made from the table change nothing", needsZsh, async (t) => {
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
    const spell = (flag) => flag.replace("-#", "-1").replace(/[=?]+$/, "");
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
  await checkReads(t, candidates, 1500);
  // Other programs are the same under either shell.
  const differs = new Set(["tar", ...zshNames("builtins")]);
  const examples = commandTable().flatMap((entry) => entry["+"]);
  await checkReads(t, [...examples, ...candidates.filter((command) => differs.has(command.split(" ")[0]))], 150, [ZSH]);
});

/** `payload` somewhere among random pieces. */
function hidden(starts, pieces, payloads, count) {
  const some = fc.array(fc.constantFrom(...pieces), { maxLength: 4 });
  const parts = fc.tuple(fc.constantFrom(...starts), some, fc.constantFrom(...payloads), some);
  return fc.sample(parts, { seed: SEED, numRuns: SCALE * count }).map((parts) => parts.flat().join(""));
}

test("no quoting hides a command from the inspector but not from a shell", needsZsh, (t) => {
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
    [BASH, ZSH],
  );
});

/** A value that runs a command if it is evaluated as arithmetic, and one that does if it is globbed. */
const LOADED = "x='path[$(touch m)]'; y='*(e:touch m:)'; ";

test("setting any of zsh's own variables changes nothing", needsZsh, (t) => {
  const names = zshNames("parameters");
  const uses = (name) =>
    ["x", "./bin", "./run.sh"].map((value) => `${LOADED}${name}=${value}; ls; <a.txt; >/dev/null; cd src`);
  return checkReads(t, names.flatMap(uses), 100, [ZSH]);
});

test("no expansion or builtin of zsh evaluates a value", needsZsh, (t) => {
  const pieces = [...'xy~=^#+:[]{}"1FhA-$ ', "$x", "$y", "[x]", ":-", ":F:x:", "${", "é"];
  const expansions = hidden(["echo $", "echo ${", 'echo "$', "echo $x", "echo $PWD"], pieces, ["x", "y", "[x]"], 4000);
  const builtins = zshNames("builtins");
  const words = [
    "x",
    "1+x",
    '"$x"',
    "-t x",
    "-n x",
    "-t 1+x",
    "-v x",
    "%d x",
    "%s%x a x",
    "'%.*s' x a",
    "x -eq 1",
    "+x",
  ];
  const calls = builtins.flatMap((name) => words.map((word) => `for i in 1; do ${name} ${word}; done`));
  return checkReads(
    t,
    [...expansions, ...calls].map((command) => LOADED + command),
    500,
    [ZSH],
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
