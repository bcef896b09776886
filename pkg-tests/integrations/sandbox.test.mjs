import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { sandboxedShell } from "confirmgate/sandbox";
import { assertHas, newFolder, setUp } from "../support/gate.mjs";
import { needsSandbox } from "../support/needs.mjs";
import { recordingServer } from "../support/server.mjs";

const ask = () => ({ approved: true, by: "lee" });
/** Commands that the policy wrongly calls reads. */
const commands = { "touch *": "read", "node *": "read" };

async function start({ sandbox, ...options } = {}) {
  const cwd = newFolder();
  for (const path of ["a.txt", "out/keep", "app/.env", ".ssh/key", "tls.pem"]) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), path.includes("a.txt") ? "hello\n" : path.includes("keep") ? "" : "hunter2\n");
  }
  const tool = {
    inspect: "shell",
    commands,
    protectedPaths: ["*.pem"],
    sandbox: { readable: [dirname(process.execPath)], ...sandbox },
  };
  const { gate } = await setUp({ policy: { tools: { run_command: tool } } });
  const shell = sandboxedShell(gate, { cwd, env: { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` }, ...options });
  return { cwd, run: (command, options) => shell({ command }, options) };
}

test("runs a read, as a script or a list", needsSandbox, async () => {
  const { run } = await start();
  assert.deepEqual(await run("cat a.txt; echo no >&2; exit 3"), {
    exitCode: 3,
    stdout: "hello\n",
    stderr: "no\n",
    timedOut: false,
    truncated: false,
  });
  assert.equal((await run(["echo", "$HOME; ls"])).stdout, "$HOME; ls\n");
  await assert.rejects(run("rm a.txt"), { code: "pending" });
  await assert.rejects(run(7), { code: "invalid_action" });
});

test("a wrong read changes nothing, and an approved command only what is granted", needsSandbox, async () => {
  const { run, cwd } = await start({ sandbox: { writable: ["out"] } });
  assert.match((await run("touch out/new new")).stderr, /Read-only.*\n.*Read-only/);
  assert.equal(existsSync(join(cwd, "out/new")), false);
  await run("echo 1 > out/new; echo 2 > new; echo 3 > a.txt; mount -o remount,rw .; echo 4 > ../new; echo 5 > new", {
    ask,
  });
  assert.deepEqual(
    ["out/new", "a.txt"].map((name) => readFileSync(join(cwd, name), "utf8")),
    ["1\n", "hello\n"],
  );
  assert.deepEqual([join(cwd, "new"), join(cwd, "../new")].filter(existsSync), []);
});

test("only an approved command has the network, and only if granted", needsSandbox, async (t) => {
  const { url, received } = await recordingServer(t);
  const send = (path) => `node -e 'fetch("${url}/${path}")'`;
  const [granted, plain] = [await start({ sandbox: { network: true } }), await start()];
  await granted.run(send("read"));
  await plain.run(`/usr/bin/env -- X=1 ${send("not-granted")}`, { ask });
  await granted.run(`/usr/bin/env -- X=1 ${send("granted")}`, { ask });
  assert.deepEqual(
    received.map(({ url }) => url),
    ["/granted"],
  );
});

test("a Unix socket in the tree cannot be reached, and pipes still work", needsSandbox, async (t) => {
  const { run, cwd } = await start();
  let connections = 0;
  const server = createServer((socket) => ++connections && socket.end());
  await once(server.listen(join(cwd, "service.sock")), "listening");
  t.after(() => server.close());
  assert.match((await run(`node -e 'net.connect("service.sock")'`)).stderr, /EPERM/);
  assert.equal(connections, 0);
  assert.equal((await run(`node -p 'child_process.execSync("cat a.txt").length'`)).stdout, "6\n");
});

test("protected paths, other folders and the environment are hidden", needsSandbox, async (t) => {
  process.env.TEST_SECRET = "hunter2";
  t.after(() => delete process.env.TEST_SECRET);
  const { run, cwd } = await start({ sandbox: { writable: ["."] } });
  const outside = join(newFolder(), "notes");
  writeFileSync(outside, "hunter2");
  symlinkSync("app/.env", join(cwd, "link"));
  const { stdout } = await run(`grep -R . .; cat ${outside}; env; cat /proc/*/envir*`, { ask });
  assert.match(stdout, /a\.txt:hello/);
  assert.doesNotMatch(stdout, /hunter2/);
  await run("echo changed > app/.env; rm -rf app/.env .ssh", { ask });
  assert.deepEqual(
    ["app/.env", ".ssh/key"].map((name) => readFileSync(join(cwd, name), "utf8")),
    ["hunter2\n", "hunter2\n"],
  );
});

test("a time limit and an abort end the command and all that it started", needsSandbox, async () => {
  const { run } = await start({ timeoutMs: 500 });
  const marker = `1000.${process.pid}`;
  assertHas(await run(`setsid sleep ${marker} & sleep ${marker}`, { ask }), { exitCode: null, timedOut: true });
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  assert.deepEqual(
    readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(marker)),
    [],
  );
  await assert.rejects((await start()).run("sleep 1000", { signal: AbortSignal.timeout(100) }), {
    name: /AbortError|TimeoutError/,
  });
});

test("output is capped", needsSandbox, async () => {
  const { run } = await start({ maxOutputBytes: 4 });
  assertHas(await run("yes | head -c 5000000"), { stdout: "y\ny\n", truncated: true, exitCode: 0 });
});

test("a grant that is missing or leads elsewhere is refused", needsSandbox, async () => {
  await assert.rejects(start({ sandbox: { writable: ["missing"] } }), {
    code: "sandbox_unavailable",
    message: /does not exist/,
  });
  const { run } = await start({ sandbox: { writable: [".", "out/keep"] } });
  await run(`mv out old; ln -s ${newFolder()} out; mkdir -p old/keep; ln -sfn old out`, { ask });
  await assert.rejects(run("echo 1 > out/keep", { ask }), { code: "sandbox_unavailable", message: /symbolic link/ });
});

test("without bubblewrap, or without a shell tool, it refuses", async (t) => {
  const { gate } = await setUp({ policy: { tools: { run_command: { inspect: "shell" }, other: "read" } } });
  assert.throws(() => sandboxedShell(gate, { tool: "other" }), { code: "invalid_policy" });
  const { PATH } = process.env;
  t.after(() => Object.assign(process.env, { PATH }));
  process.env.PATH = newFolder();
  assert.throws(() => sandboxedShell(gate, { cwd: newFolder() }), {
    code: "sandbox_unavailable",
    message: /bubblewrap/,
  });
});
