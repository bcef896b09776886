import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { tool } from "ai";
import { gateTools } from "confirmgate/ai";
import { loadPolicy } from "confirmgate/home";
import { stageExtension } from "confirmgate/playwright";
import { z } from "zod";
import { newFolder, setUp } from "../support/gate.mjs";

function load(text, name = "p.yaml") {
  const file = join(newFolder(), name);
  writeFileSync(file, text);
  return loadPolicy(file);
}

/** The condition is on line 7. */
const denying = (condition) =>
  `tools:\n  t:\n    lane: allow\n    rules:\n      - lane: deny\n        when:\n          x: ${condition}\n`;
const block = (lines) => denying(`\n            ${lines.replaceAll("\n", "\n              ")}`);

test("a condition that would not match what it seems to is refused, with its line and cause", async () => {
  for (const [condition, cause] of [
    ["{ oneOf: [012345678901, prod-main] }", /reads 012345678901 as the number 12345678901/],
    ["{ equals: 0123 }", /reads 0123 as the number 123/],
    ["{ oneOf: [+4915112345, 0x1f] }", /reads \+4915112345/],
    ["{ equals: 12e3 }", /reads 12e3/],
    ["{ max: 0100 }", /reads 0100/],
    ["{ oneOf: [12345678901234567890, a] }", /is rounded/],
    ["{ glob: “prod-*” }", /curly quotes/],
    ["{ oneOf: [a, ‘b’] }", /curly quotes/],
    ["{ equals: prod\u00a0 }", /no-break space/],
    ["{ not: { equals: pro\u200bd } }", /invisible character \(U\+200B\)/],
    ['{ glob: "*–force*" }', /typographic dash/],
    ['{ equals: "prod " }', /white space/],
    ['{ glob: "*.{env,pem}" }', /no alternatives/],
    ['{ glob: "db-[0-9]" }', /no ranges/],
    ['{ glob: "^prod.*" }', /no regular expression/],
    ["{ pathUnder: secrets/** }", /is a pattern/],
    ["{ pathUnder: “secrets” }", /curly quotes/],
  ])
    await assert.rejects(load(denying(condition)), { message: RegExp(`p.yaml:7:\\d+: .*${cause.source}`) });
  for (const [lines, cause] of [
    ["glob: >\nprod-*", /ends in a line break/],
    ["equals: |\nprod", /ends in a line break/],
    ["glob: >-\na*\nb*", /joins these 2 lines/],
    ["oneOf: [a\nb]", /joins these 2 lines/],
  ])
    await assert.rejects(load(block(lines)), { message: RegExp(`p.yaml:8:\\d+: .*${cause.source}`) });
});

test("so is such a name, in a file of either kind and in an object", async () => {
  for (const [name, cause] of [
    ["“rm”", /curly quotes/],
    ["rm\u00a0", /no-break space/],
    ["\ufeffrm", /invisible/],
    ["write_ﬁle", /typographic/],
    ["Bash(cat:*)", /holds no arguments/],
    ["Edit|Write", /an entry of its own/],
    [`${"long".repeat(20)}\u00a0`, /no-break space/],
  ]) {
    const policy = { tools: { "*": "allow", [name]: "deny" } };
    await assert.rejects(setUp({ policy }), { code: "invalid_policy", message: cause });
    await assert.rejects(load(JSON.stringify(policy, null, 1), "p.json"), {
      message: RegExp(`:4:3: .*${cause.source}`),
    });
    await assert.rejects(load(`tools:\n  "*": allow\n  ${name}: deny\n`), {
      message: RegExp(`:3:3: .*${cause.source}`),
    });
  }
  await assert.rejects(load("tools:\n  007: deny\n"), { message: /:2:3: YAML reads the key 007 as 7/ });
  await assert.rejects(load("tools:\n  t: { inspect: shell, protectedPaths: [“keys”] }\n"), { message: /curly/ });
});

test("what is meant as it is written loads", async () => {
  for (const condition of [
    '{ oneOf: ["0123", 9.90, -5, O’Brien, Zürich] }',
    "{ min: .5, max: 1e3 }",
    '{ glob: "*\\u202e*" }',
  ])
    assert.ok((await load(denying(condition))).tools.t);
  assert.ok((await load(block("glob: >-\nprod-*"))).tools.t);
  assert.ok((await load(`${denying("any")}        reason: >\n          “Never”,\n          we said.\n`)).tools.t);
});

test("a name that is spelt nearly like a tool's restricts it, and never loosens it", async () => {
  const tools = { "*": "allow", "Delete-File": "deny", "DROP*": "confirm", Send: "read" };
  const { gate } = await setUp({ policy: { tools } });
  const names = ["delete_file", "drop_table", "send"];
  for (const laneOf of [(tool) => gate.classify({ tool }).lane, gate.laneOf])
    assert.deepEqual(names.map(laneOf), ["deny", "confirm", "allow"]);
});

test("where the tools are known, a misspelt entry that leaves one running is refused", async () => {
  const tools = { "*": "allow", delete_flie: "deny", set_user: "deny", other_agents_tool: "deny" };
  const { gate } = await setUp({ policy: { tools } });
  const refusal = { code: "invalid_policy", message: /tools.delete_flie: no tool has this name.*"delete_file"/ };
  const definition = tool({ inputSchema: z.object({}), execute: () => {} });
  assert.throws(() => gateTools(gate, { delete_file: definition }, { scope: "chat" }), refusal);
  assert.deepEqual(Object.keys(gateTools(gate, { get_user: definition }, { scope: "chat" })), ["get_user"]);
  await assert.rejects(stageExtension({ policy: { tools: { Fetch: "deny" } } }), /tools.Fetch: .*there is only fetch/);
});
