import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { terminalAsk } from "confirmgate/terminal";
import { cli, newHome } from "../support/command.mjs";
import { all, mail, newFolder, refund, setUp } from "../support/gate.mjs";
import { needsTmux } from "../support/needs.mjs";
import { until } from "../support/until.mjs";

const scope = "chat";
const MENU = /\[a\]pprove.*\?$/;

/** Node with `args`, in a tmux server of its own. */
function terminal(t, { env }, args) {
  const socket = join(newFolder(), "tmux");
  const options = { env: { ...env, LANG: "C.UTF-8" }, cwd: import.meta.dirname, encoding: "utf8" };
  const tmux = (...args) => execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], options);
  const script = 'trap : INT; "$@"; echo "exit $?"; exec cat';
  tmux("new-session", "-d", "-x", "90", "-y", "200", "sh", "-c", script, "sh", process.execPath, ...args);
  t.after(() => tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p").trimEnd();
  const sees = (pattern) => until(() => pattern.test(screen()) && screen(), screen);
  async function answer(question, text) {
    const before = await sees(question);
    if (text) tmux("send-keys", "-l", "--", text);
    tmux("send-keys", "Enter");
    await until(() => screen() !== before, screen);
  }
  return { tmux, sees, answer };
}

test("with its output in a pipe, a prompt leaves the terminal as it was", needsTmux, async (t) => {
  const program = `import { createGate, memoryStore } from "confirmgate"; import { terminalAsk } from "confirmgate/terminal";
    import { PassThrough } from "node:stream";
    const output = new PassThrough().on("data", (data) => process.stdout.write(data));
    const gate = await createGate({ policy: { unknown: "confirm" }, store: memoryStore(), ask: terminalAsk({ output }) });
    console.log((await gate.run({ tool: "pay" }, () => {})).status, "raw:", process.stdin.isRaw);`;
  const { sees, answer } = terminal(t, newHome(), ["--input-type=module", "-e", program]);
  await answer(MENU, "a");
  await sees(/done raw: false/);
});

test("the interactive demo: approve, reject, edit and retype", needsTmux, async (t) => {
  const { sees, answer } = terminal(t, newHome(), [cli, "demo", "--interactive"]);
  await answer(MENU, "a");
  const second = await sees(/Approved.*Warning.*\[a\]pprove.*\?$/s);
  assert.match(second, /to {2}\(changed\)\n {4}│ ana@examp1e.test\n {4}was ana@example.test/);
  assert.match(second, /⟦U\+200B⟧.*examp1e.test looks like example.test.*leads to pay.invalid/s);
  await answer(MENU, "r");
  await answer(/Reason.*:$/, "wrong address");
  await answer(/Run refund.*\[a\]pprove.*\?$/s, "e");
  await answer(/when done:$/, "amount");
  await answer(/as JSON:$/, "120");
  await answer(/when done:$/, "");
  await answer(/was 1200.*\[a\]pprove.*\?$/s, "a");
  await answer(/value of amount:$/, "1200");
  await answer(/Not accepted.*\?$/s, "a");
  await answer(/value of amount:$/, "120");
  const end = await sees(/exit 0$/);
  assert.match(end, /rejected this action: wrong address/);
  assert.match(
    end,
    /The tool ran with \{"order":"A-1042","amount":120,"currency":"EUR"\}\nThe agent is told: .* edited/,
  );
});

test("approve asks: Enter decides nothing, and no value can leave its gutter", needsTmux, async (t) => {
  const home = newHome({ unknown: "confirm" });
  const { request, result } = await home.agent();
  const forged = `${"界".repeat(60)}Digest fake\nWarning none\u001b[2J\u001b]0;owned\u0007`;
  const action = { tool: "t", args: { forged, password: "hunter2", long: `${"line\n".repeat(20)}the end` } };
  const { tmux, sees, answer } = terminal(t, home, [cli, "approve", (await request(action, { scope })).id]);
  const first = await sees(MENU);
  assert.doesNotMatch(first, /^\s*(界|Digest fake|Warning none)|hunter2|the end/m);
  assert.match(first, /│ Warning none⟦U\+001B⟧\[2J/);
  assert.doesNotMatch(tmux("display", "-p", "#{pane_title}"), /owned/);
  await answer(MENU, "");
  await answer(MENU, "o");
  await answer(/the end.*\?$/s, "s");
  assert.equal(await result(action, { scope }), "pending");
  await answer(/hunter2.*\?$/s, "yes");
  await sees(/Approved.\nexit 0$/);
  assert.equal(await result(action, { scope }), "done");
});

for (const [key, status] of [
  ["C-d", 1],
  ["C-c", 130],
]) {
  test(`an answer typed ahead is dropped, and ${key} leaves the request pending`, needsTmux, async (t) => {
    const home = newHome({ unknown: "confirm" });
    const { gate, request } = await home.agent();
    const { tmux, sees } = terminal(t, home, [cli, "approve", (await request(mail)).id]);
    tmux("send-keys", "a", "Enter");
    await sees(MENU);
    tmux("send-keys", key);
    await sees(RegExp(`exit ${status}$`));
    assert.equal((await all(gate.pending())).length, 1);
  });
}

test("calls take turns at the prompt, which ends when someone else decides", needsTmux, async (t) => {
  const home = newHome({ unknown: "confirm" });
  const script = `import { createGate } from "confirmgate"; import { openHome } from "confirmgate/home";
    import { terminalAsk } from "confirmgate/terminal";
    const gate = await createGate({ ...(await openHome()), ask: terminalAsk() });
    const outcomes = await Promise.all(["one", "two", "three"].map((tool) => gate.run({ tool }, () => {})));
    console.log(outcomes.map(({ status, code }) => code ?? status).sort().join());`;
  const { tmux, sees, answer } = terminal(t, home, ["--input-type=module", "-e", script]);
  const [[, id], ...others] = (await sees(MENU)).matchAll(/Request +(\w+)/g);
  assert.deepEqual(others, []);
  const { gate } = await home.agent();
  await gate.reject(id, { by: "kim" });
  await answer(/no longer waits for you.*Run .*\[a\]pprove.*\?$/s, "a");
  await sees(/Approved.*Run .*\[a\]pprove.*\?$/s);
  tmux("send-keys", "C-d");
  await sees(/done,rejected,rejected\nexit 0$/);
});

test("with no terminal, the prompt refuses and nothing runs", async () => {
  const { run, ran } = await setUp({ ask: terminalAsk({ input: { isTTY: false } }) });
  await assert.rejects(run(refund(500)), { code: "invalid_option", message: /needs a terminal/ });
  assert.deepEqual(ran, []);
});
