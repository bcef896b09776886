import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { newHome } from "../support/command.mjs";
import { newFolder } from "../support/gate.mjs";
import { installed } from "../support/hosts.mjs";
import { connect, textOf } from "../support/mcp.mjs";

/** `ask` gives `passes`, `held`, `denied`, or the error with which the hook blocks. */
function newAgent(yaml, host = "claude-code") {
  const home = newHome({});
  const setPolicy = (text) => writeFileSync(join(home.home, "policy.yaml"), text);
  setPolicy(yaml);
  function ask(tool_name, tool_input, cwd = home.cwd) {
    const input = JSON.stringify({ session_id: "s", cwd, tool_name, tool_input });
    const { status, stdout, stderr } = home.run(["hook", host, "--wait", "0"], { input });
    if (status !== 0) return stderr;
    return stdout === "" ? "passes" : /Not run yet/.test(stdout) ? "held" : "denied";
  }
  return { ...home, setPolicy, ask };
}

test("the manual's policy works as it is written, for every agent and command", () => {
  const [, yaml] = /```yaml\n(.*?)```/s.exec(readFileSync(join(installed, "docs/hooks.md"), "utf8"));
  const { ask, run } = newAgent(yaml);
  assert.deepEqual(
    [
      ...["npm test -- a", "git status", "npm publish"].map((command) => ask("Bash", { command })),
      ...["get_issue", "merge"].map((tool) => ask(`mcp__github__${tool}`, {})),
    ],
    ["passes", "passes", "held", "passes", "held"],
  );
  assert.match(run(["check", "Bash", '{"command":"npm test"}']).stdout, /Lane +allow/);
  assert.equal(newAgent(yaml, "codex").ask("Bash", { command: "npm test" }), "passes");
  assert.equal(newAgent(yaml, "gemini").ask("run_shell_command", { command: "ls" }), "passes");
});

test("a name that no tool of the agent can have blocks, with its line and what was meant", () => {
  const denying = (name) => `tools:\n  "*": allow\n  "${name}": deny\n`;
  const agents = { claude: newAgent(""), codex: newAgent("", "codex"), gemini: newAgent("", "gemini") };
  for (const [agent, name, cause] of [
    ["claude", "Bash(cat:*)", /holds no arguments/],
    ["claude", "read", /write "Read"/],
    ["claude", "Wirte", /write "Write"/],
    ["claude", "Web Fetch", /letters, digits/],
    ["claude", "mcp__pay", /write "mcp__pay__\*"/],
    ["claude", "mcp__pay__.*", /write "mcp__pay__\*"/],
    ["claude", "read_file", /calls that tool "Read"/],
    ["codex", "Write", /calls that tool "apply_patch"/],
    ["gemini", "Bash", /calls that tool "run_shell_command"/],
    ["gemini", "mcp__pay__charge", /calls that tool "mcp_pay_charge"/],
  ]) {
    agents[agent].setPolicy(denying(name));
    assert.match(agents[agent].ask("other", {}), RegExp(`policy.yaml:3:3: .*${cause.source}`));
  }
  agents.gemini.setPolicy(denying("Bash"));
  const { stderr } = agents.gemini.run(["hook", "gemini", "--install"], { env: { HOME: newFolder() } });
  assert.match(stderr, /policy.yaml:3:3: /);
  agents.claude.setPolicy(
    "tools: { NewTool: deny, write_file: confirm, send_email: deny, apply_patch: deny, Edit: deny }",
  );
  assert.equal(agents.claude.ask("NewTool", {}), "denied");
});

test("a pattern can tighten a built-in read, and never loosens it", () => {
  const { ask } = newAgent('tools: { "*": allow, "Web*": deny }');
  assert.deepEqual(
    [ask("WebSearch", { query: "a" }), ask("Read", { file_path: "a" }), ask("Bash", { command: "rm a" })],
    ["denied", "passes", "held"],
  );
});

for (const isAbsolute of [true, false]) {
  test(`pathUnder follows symbolic links, with ${isAbsolute ? "an absolute" : "a relative"} directory`, () => {
    const { ask, cwd, setPolicy } = newAgent("");
    const rule = (lane, folder) => ({
      when: { file_path: { pathUnder: isAbsolute ? join(cwd, folder) : folder }, content: "any" },
      lane,
    });
    const tools = {
      Write: { rules: [rule("allow", "docs")] },
      Read: { lane: "read", rules: [rule("deny", "private")] },
    };
    setPolicy(JSON.stringify({ tools }));
    for (const folder of ["docs/deep", "src", "private/deep"]) mkdirSync(join(cwd, folder), { recursive: true });
    writeFileSync(join(cwd, "private/a"), "");
    for (const [link, target] of [
      ["docs/out", "../src"],
      ["docs/dangling", "../src/new.ts"],
      ["docs/chain", "dangling"],
      ["docs/within", "deep"],
      ["docs/loop", "loop"],
      ["src/in", "../private/deep"],
      ["src/file", join(cwd, "private/a")],
      ["src/dangling", "../private/new"],
    ])
      symlinkSync(target, join(cwd, link));
    const answers = (tool, paths) => paths.map((path) => ask(tool, { file_path: `${cwd}/${path}` }));
    assert.deepEqual(answers("Write", ["docs/new/a.md", "docs/within/a.md"]), ["passes", "passes"]);
    const leaving = ["docs/out/new/a", "docs/dangling", "docs/chain", "docs/out/../a", "docs/no/../out/a", "docs/loop"];
    assert.deepEqual(new Set(answers("Write", leaving)), new Set(["held"]));
    const entering = ["private/a", "src/in/new", "src/file", "src/dangling", "src/in/../a"];
    assert.deepEqual(new Set(answers("Read", entering)), new Set(["denied"]));
    assert.deepEqual(
      ["../private/a", "in/a", "/proc/self/cwd/a", "a.ts"].map((file_path) => ask("Read", { file_path }, `${cwd}/src`)),
      ["denied", "denied", "denied", "passes"],
    );
  });
}

test("behind the MCP proxy a link puts a path in doubt, and a misspelt entry stops every call", async (t) => {
  const folder = newFolder();
  const docs = join(folder, "docs");
  mkdirSync(docs);
  symlinkSync(folder, join(docs, "out"));
  const server = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
  async function writer(tools) {
    const { call } = await connect(t, "v2", newHome({ tools }), [
      "--wait",
      "0",
      "--",
      process.execPath,
      server,
      folder,
    ]);
    return async (name) =>
      textOf(await call({ name: "write_file", arguments: { path: join(docs, name), content: "" } }));
  }
  const write = await writer({
    write_file: { rules: [{ when: { path: { pathUnder: docs }, content: "any" }, lane: "allow" }] },
  });
  assert.match(await write("a"), /wrote/);
  assert.match(await write("out/b"), /Not run yet/);
  const misspelt = await writer({ "*": "allow", wirte_file: "deny" });
  assert.match(await misspelt("c"), /tools.wirte_file: no tool has this name/);
  assert.deepEqual([existsSync(join(folder, "b")), existsSync(join(docs, "c"))], [false, false]);
});
