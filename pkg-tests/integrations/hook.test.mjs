import assert from "node:assert/strict";
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { cli, newHome } from "../support/command.mjs";
import { all, newFolder } from "../support/gate.mjs";
import { until } from "../support/until.mjs";

const patch = (path) => ({ command: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` });
const write = (file_path) => ({ file_path, content: "x" });
const HOSTS = {
  "claude-code": {
    event: "PreToolUse",
    shell: "Bash",
    read: (file_path) => ["Read", { file_path }],
    write: (path) => ["Write", write(path)],
    settings: ".claude/settings.json",
  },
  codex: {
    event: "PreToolUse",
    shell: "Bash",
    read: (path) => ["view_image", { path }],
    write: (path) => ["apply_patch", patch(path)],
    settings: ".codex/hooks.json",
  },
  gemini: {
    event: "BeforeTool",
    shell: "run_shell_command",
    read: (file_path) => ["read_file", { file_path }],
    write: (path) => ["write_file", write(path)],
    settings: ".gemini/settings.json",
  },
};

/** As the host reads it: `silent`, `allow`, or the reason of a denial. */
function verdictOf({ status, stdout, stderr }) {
  assert.deepEqual([status, stderr], [0, ""]);
  if (stdout === "") return "silent";
  const {
    hookSpecificOutput: specific,
    decision = specific.permissionDecision,
    reason = specific?.permissionDecisionReason,
  } = JSON.parse(stdout);
  assert.equal(specific?.hookEventName ?? "PreToolUse", "PreToolUse");
  return decision === "deny" ? reason : decision;
}

function newAgent(name, policy) {
  const [home, host] = [newHome(policy), HOSTS[name]];
  home.env.HOME = newFolder();
  let calls = 0;
  const input = ([tool_name, tool_input], more) =>
    JSON.stringify({
      hook_event_name: host.event,
      session_id: "s1",
      cwd: home.cwd,
      tool_name,
      tool_input,
      tool_use_id: `call${calls++}`,
      ...more,
    });
  const hook = (call, more, env) =>
    verdictOf(home.run(["hook", name, "--wait", "0"], { input: input(call, more), env }));
  const shell = (command, more) => [host.shell, { command, ...more }];
  return { ...home, ...host, input, hook, shell };
}

const HELD = /^Not run yet.* The request is (\w{32})/;
const REFUSED = /may not use or change the gate's own/;

for (const name of Object.keys(HOSTS)) {
  const APPROVED = name === "codex" ? "silent" : "allow";
  describe(name, () => {
    test("reads pass silently, and all else is held", () => {
      const { hook, shell, read, write, run } = newAgent(name);
      for (const call of [read("src/a.png"), shell("git status && grep -r x . | head", { description: "Look" })])
        assert.equal(hook(call), "silent");
      for (const call of [write("a.txt"), shell("git status; rm x"), ["mcp__mail__send", {}], read(".env")])
        assert.match(hook(call), HELD);
      assert.match(run(["audit", "verify"]).stdout, /8 entries/);
    });

    test("a reworded retry finds its approval once, in its conversation and directory", async () => {
      const { hook, shell, write, agent, cwd } = newAgent(name);
      const [, id] = HELD.exec(hook(shell("rm x", { description: "Tidy up" })));
      const { gate, approve } = await agent();
      assert.deepEqual([(await gate.review(id)).purpose, (await gate.review(id)).editable], ["Tidy up", false]);
      await approve(await gate.request(id));
      await approve(await gate.request(HELD.exec(hook(write("a.txt")))[1]));
      for (const call of [shell("rm x", { description: "Again" }), write("a.txt")]) {
        for (const elsewhere of [{ session_id: "s2" }, { cwd: join(cwd, "sub") }])
          assert.match(hook(call, elsewhere), HELD);
        assert.equal(hook(call), APPROVED);
        assert.match(hook(call), HELD);
      }
    });

    test("it waits for a decision", async () => {
      const { input, shell, agent, env } = newAgent(name);
      const { gate, approve } = await agent();
      for (const [decide, expected] of [
        [approve, RegExp(APPROVED)],
        [({ id }) => gate.reject(id, { by: "lee", reason: "keep it" }), /keep it/],
      ]) {
        const answered = new Promise((resolve) => {
          const child = execFile(process.execPath, [cli, "hook", name], { env }, (error, stdout, stderr) =>
            resolve({ status: error?.code ?? 0, stdout, stderr }),
          );
          child.stdin.end(input(shell("rm x")));
        });
        await decide(await until(async () => (await all(gate.pending()))[0]));
        assert.match(verdictOf(await answered), expected);
      }
    });

    test("git is trusted only in the conversation's first directory", () => {
      const { hook, shell, cwd } = newAgent(name);
      const clone = { cwd: join(cwd, "clone") };
      assert.deepEqual(
        [hook(shell("git log")), hook(shell(`cd ${cwd} && git log`)), hook(shell("ls"), clone)],
        ["silent", "silent", "silent"],
      );
      for (const [call, more] of [
        [shell("git log"), clone],
        [shell("git -C clone log")],
        [shell("git log", { dir_path: "clone" })],
      ])
        assert.match(hook(call, more), HELD);
      assert.equal(hook(shell("git log"), { ...clone, session_id: "s2" }), "silent");
    });

    test("the agent cannot reach the gate's commands, key, policy or settings, even where the policy is lax", () => {
      const lax = {
        tools: {
          [HOSTS[name].write("")[0]]: "allow",
          [HOSTS[name].shell]: { inspect: "shell", commands: { "npx *": "allow", "cp *": "allow" } },
        },
      };
      const { hook, shell, read, write, home, cwd, settings, env } = newAgent(name, lax);
      symlinkSync(home, join(cwd, "link"));
      symlinkSync(join(home, "not-there-yet"), join(cwd, "dangling"));
      symlinkSync(join("/proc/self/root", home), join(cwd, "by-proc"));
      assert.deepEqual(
        [hook(write("a.txt")), hook(shell("cp a b")), hook(shell("grep 'confirmgate approve' notes.md"))],
        ["silent", "silent", "silent"],
      );
      for (const call of [
        shell("npx confirmgate approve 1 --digest 2"),
        shell("confirmgate withdraw 1"),
        shell("npx confirmgate 2>&1 approve 1"),
        shell("cat $CONFIRMGATE_HOME/key"),
        shell(`rm -rf ${dirname(settings)}/*`),
        shell(`mv ~/${dirname(settings)} old`),
        shell("c'onfirm'gate --by lee reject 1"),
        shell(`node ${cli} approve 1`),
        shell(`cp a ${settings}`),
        shell(`echo {} > ~/${settings}`),
        shell("cat link/key"),
        read(join(home, "key")),
        read("link/../link/key"),
        ...[
          join(home, "policy.yaml"),
          "link/new/file",
          "dangling",
          ...(process.platform === "linux" ? ["by-proc/policy.yaml"] : []),
          settings,
          settings.toUpperCase(),
          join(env.HOME, settings),
          cli,
        ].map(write),
      ])
        assert.match(hook(call), REFUSED, JSON.stringify(call));
      assert.match(hook(shell("ls"), { cwd: home }), REFUSED);
      assert.match(hook(shell("git commit -m 'confirmgate hook docs'")), HELD);
      assert.match(hook(shell(`git commit -m "$(cat <<'END'\nconfirmgate init edits ${settings}\nEND\n)"`)), HELD);
      assert.match(hook(shell(`grep -r . ${join(home, "..")}`)), HELD);
      assert.match(
        hook(shell("env"), {}, { CONFIRMGATE_SECRET: readFileSync(join(home, "key"), "utf8").trim() }),
        HELD,
      );
    });

    test("every failure blocks", async () => {
      const { run, input, read, home, env } = newAgent(name, {});
      const good = input(read("a"));
      const blocks = (args, options, cause) => {
        const { status, stdout, stderr } = run(args, { input: good, ...options });
        assert.deepEqual([status, stdout], [2, ""]);
        assert.match(stderr, cause);
      };
      for (const text of [
        "",
        "{",
        "[]",
        "null",
        Buffer.from([0xff]),
        good.replace('"s1"', "1"),
        good.replace(/"cwd":"\//, '"cwd":"'),
        good.replace("{", '{"tool_name":"x",'),
        input(["t", "text"]),
      ])
        blocks(["hook", name], { input: text }, /blocked this call/);
      for (const args of [["--wait", "soon"], ["--what"], ["other"], ["--policy", "absent.yaml"]])
        blocks(["hook", name, ...args], {}, /blocked this call/);
      blocks(["--policy", "absent.yaml", "hook", name], {}, /cannot read absent.yaml/);
      blocks(["hook", "other"], {}, /the host must be one of/);
      blocks(["hook", name], { env: { CONFIRMGATE_HOME: join(cli, "home") } }, /ENOTDIR/);

      const stuck = spawn(process.execPath, [cli, "hook", name], { env });
      stuck.stdin.end(input(["other", {}]));
      await until(() => run(["pending"]).stdout);
      stuck.kill();
      assert.equal((await once(stuck, "exit"))[0], 2);
      assert.equal(verdictOf(run(["hook", name], { input: input(["", {}]) })).slice(0, 7), "Not run");
      writeFileSync(join(home, "policy.yaml"), "tools: 5");
      blocks(["hook", name], {}, /policy.yaml:1:1/);
      writeFileSync(join(home, "policy.yaml"), "{}");
      writeFileSync(join(home, "gate.db"), "not a database".repeat(99));
      blocks(["hook", name], {}, /not a database/);
    });

    test("it installs beside other settings, once, and its command blocks even with no Node", () => {
      const { run, env, settings, event, input, shell } = newAgent(name);
      const file = join(env.HOME, settings);
      mkdirSync(join(file, ".."));
      writeFileSync(file, `\ufeff{\n  // mine\n  "hooks": { "${event}": [{ "hooks": [{ "command": "other" }] }] }\n}`);
      for (const wait of ["9", "0"]) assert.equal(run(["hook", name, "--install", "--wait", wait]).status, 0);
      const [other, ours, ...more] = JSON.parse(readFileSync(file, "utf8").replace("// mine", "")).hooks[event];
      assert.deepEqual(
        [other.hooks[0].command, more, readFileSync(file, "utf8").includes("// mine")],
        ["other", [], true],
      );
      assert.deepEqual(JSON.parse(run(["hook", name, "--print", "--wait", "0"]).stdout).hooks[event], [ours]);
      const [{ command, timeout }] = ours.hooks;
      assert.equal(timeout, name === "gemini" ? 30_000 : 30);
      const asHost = (command) =>
        spawnSync("/bin/sh", ["-c", command], {
          input: input(shell("rm x")),
          env: { HOME: env.HOME },
          encoding: "utf8",
        });
      assert.equal(HELD.exec(verdictOf(asHost(command)))[1], run(["pending"]).stdout.slice(0, 32));
      assert.equal(asHost(command.replace(process.execPath, "/gone/node")).status, 2);
      writeFileSync(file, "{\n  broken");
      assert.match(run(["hook", name, "--install"]).stderr, /json:2: this is not valid JSON: InvalidSymbol at "/);
      assert.equal(readFileSync(file, "utf8"), "{\n  broken");
    });
  });
}

test("fetches are inspected, and so are searches of a folder that holds the key", () => {
  const [claude, gemini] = [newAgent("claude-code"), newAgent("gemini")];
  assert.equal(claude.hook(["WebFetch", { url: "https://example.test/docs", prompt: "x" }]), "silent");
  assert.equal(gemini.hook(["web_fetch", { prompt: "Sum up https://example.test/docs" }]), "silent");
  assert.equal(claude.hook(["Grep", { pattern: "x", path: "src", glob: "*.ts" }]), "silent");
  assert.match(claude.hook(["WebFetch", { url: "https://example.test/logout", prompt: "x" }]), HELD);
  assert.match(gemini.hook(["web_fetch", { prompt: "Open https://example.test/?action=delete" }]), HELD);
  assert.match(claude.hook(["Grep", { pattern: ".", path: join(claude.home, "..") }]), HELD);
  assert.match(claude.hook(claude.shell("ls", { dangerouslyDisableSandbox: true })), HELD);
});

test("the helper passes reads only, under the current policy, and the hook outlives it", async () => {
  const { run, input, read, home, setPolicy, agent } = newAgent("claude-code", {});
  const verdict = (call) => verdictOf(run(["hook", "claude-code", "--wait", "0"], { input: input(call) }));
  const socket = () => readdirSync(home).find((name) => name.startsWith("hook-"));
  assert.equal(verdict(read("a")), "silent");
  const path = join(home, await until(socket));
  assert.equal(statSync(path).mode & 0o077, 0);
  assert.equal(verdict(read("b")), "silent");
  assert.match(verdict(["Bash", { command: "rm a" }]), /^Not run yet/);
  setPolicy({ tools: { Read: "deny" } });
  assert.match(verdict(read("c")), /denies this/);
  rmSync(path);
  writeFileSync(path, "left behind");
  assert.equal(verdict(["Bash", { command: "ls" }]), "silent");
  const { gate } = await agent();
  assert.deepEqual(
    (await all(gate.audit())).map(({ event }) => event).join(" "),
    "started finished started finished requested blocked started finished",
  );
});

test("input that never ends blocks by itself", async () => {
  const child = spawn(process.execPath, [cli, "hook", "codex", "--wait", "0"], { env: newHome().env });
  assert.equal((await once(child, "exit"))[0], 2);
});
