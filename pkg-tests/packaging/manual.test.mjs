// Every JavaScript, YAML and shell sample of the manual is run. A part of a program gets what it takes for granted from here.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { loadPolicy } from "confirmgate/home";
import { build } from "esbuild";
import { newPage } from "../support/browser.mjs";
import { cli } from "../support/command.mjs";
import { newFolder, secret, setUp } from "../support/gate.mjs";
import { installed, newProject, startWorker } from "../support/hosts.mjs";
import { ed25519, passkey } from "../support/keys.mjs";
import {
  chromiumPath,
  needsChromium,
  needsPostgres,
  needsRuntimes,
  needsSandbox,
  repository,
} from "../support/needs.mjs";
import { recordingServer } from "../support/server.mjs";
import { startPostgres, startRedis } from "../support/servers.mjs";

const here = dirname(fileURLToPath(import.meta.url));
const pages = [
  "README.md",
  "SECURITY.md",
  ...readdirSync(join(installed, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(installed, page), "utf8");
const samplesOf = (page, kinds) =>
  [...textOf(page).matchAll(RegExp(`\`\`\`(?:${kinds})\n(.*?)\`\`\``, "gs"))].map(([, code]) => code);

function run(program, cwd = newFolder()) {
  const file = join(here, "sample.mjs");
  writeFileSync(file, program);
  try {
    return execFileSync(process.execPath, [file], {
      cwd,
      env: { PATH: process.env.PATH, CONFIRMGATE_SECRET: secret, CONFIRMGATE_HOME: newFolder() },
      encoding: "utf8",
    });
  } finally {
    rmSync(file);
  }
}

const gateWith = (tools) => `import * as main from "confirmgate";
  const gate = await main.createGate({ policy: { tools: ${JSON.stringify(tools)} }, store: main.memoryStore() });`;
const CHAT = `${gateWith({ pay: "confirm" })} import { z } from "zod";
  const [chatId, threadId, user, schema] = ["chat", "chat", { name: "lee" }, z.object({})];
  const calls = () => [{ id: "1", args: {} }], execute = () => console.log("paid");`;
const HOLD = 'console.log((await gate.hold({ tool: "pay" })).status); await gate.close();';
const pauseBefore = (sample, pause) => sample.replace("await decide", `${pause}\nawait decide`);

/** By what a sample imports: what it needs, and how to run it. */
const PARTS = {
  terminal: [
    {},
    (sample) => assert.equal(run(`const policy = { unknown: "confirm" };\n${sample}${HOLD}`), "pending\n"),
  ],
  home: [{}, (sample) => assert.equal(run(sample + HOLD), "pending\n")],
  ai: [
    {},
    (sample) => {
      const before = `${CHAT} import { generateText, tool } from "ai"; import { mockModel } from "../support/agents/ai.mjs";
      const [model, messages, tools] = [await mockModel("ai", calls), [{ role: "user", content: "Go" }], { pay: tool({ inputSchema: schema, execute }) }];`;
      const shown = 'const shown = result.content.find(({ type }) => type === "tool-approval-request");';
      assert.equal(
        run(
          `${before}\n${pauseBefore(sample, shown)} await gate.run({ tool: "pay" }, execute, { scope: chatId, callId: "1" });`,
        ),
        "paid\n",
      );
    },
  ],
  "openai-agents": [
    {},
    (sample) => {
      const before = `${CHAT} import { Agent, run } from "@openai/agents"; import { mockModel } from "../support/agents/openai.mjs";
      const refundOptions = { name: "pay", description: "", parameters: schema, execute }, mcpServers = [];`;
      const pause =
        'agent.model = mockModel(calls); agent.toolUseBehavior = "stop_on_first_tool"; const { state, interruptions: [interruption] } = await run(agent, "Go", { context: { chatId } });';
      assert.equal(run(`${before}\n${pauseBefore(sample, pause)} await run(agent, state);`), "paid\n");
    },
  ],
  langchain: [
    {},
    (sample) => {
      const before = `${CHAT} import { Command, MemorySaver } from "@langchain/langgraph"; import { createAgent, tool } from "langchain";
      import { mockModel } from "../support/agents/langchain.mjs";
      const [model, checkpointer, config] = [mockModel(calls, 5), new MemorySaver(), { configurable: { thread_id: threadId } }];
      const tools = [tool(execute, { name: "pay", schema, returnDirect: true })];`;
      assert.equal(
        run(
          `${before}\n${pauseBefore(sample, 'const [interrupt] = (await agent.invoke({ messages: "Go" }, config)).__interrupt__;')}`,
        ),
        "paid\n",
      );
    },
  ],
  sandbox: [
    needsSandbox,
    (sample) => {
      const cwd = newFolder();
      execFileSync("git", ["init", "--quiet", "project"], { cwd });
      assert.equal(
        run(`${gateWith({ run_command: { inspect: "shell" } })}\n${sample} console.log(exitCode);`, cwd),
        "0\n",
      );
    },
  ],
  postgres: [
    needsPostgres,
    async (sample, t) => {
      const [postgres, redis] = [await startPostgres(), await startRedis()];
      t.after(() => Promise.all([postgres.stop(), redis.stop()]));
      const before = `const [connectionString, url] = ${JSON.stringify([await postgres.newUrl(), await redis.newUrl()])};`;
      assert.equal(
        run(`${before}\n${sample} console.log(await store.chains(), await other.chains()); process.exit();`),
        "[] []\n",
      );
    },
  ],
  playwright: [
    needsChromium,
    (sample) => {
      const local = sample
        .replace('"playwright"', '"playwright-core"')
        .replace("passkey:…", passkey().key)
        .replace("inbox: {", `executablePath: "${chromiumPath}", inbox: { port: 0, log() {},`);
      assert.equal(run(`${local} console.log((await approvals.queue()).total); await context.close();`), "0\n");
    },
  ],
  "durable-object": [
    needsRuntimes,
    async (sample, t) => {
      const keeper = `export class Keeper extends Chat { async lane() { return (await this.gate).laneOf("a"); } }
      export default { fetch: async (_, { KEEPERS }) => new Response(await KEEPERS.getByName("a").lane()) };`;
      const folder = newProject(t, {
        "sample.mjs": `const policy = {};\n${sample.replace("this.env.CONFIRMGATE_SECRET", `"${secret}"`)}${keeper}`,
      });
      const { url, stop } = await startWorker(t, folder, "sample.mjs", true);
      assert.equal(await (await fetch(url)).text(), "deny");
      await stop();
    },
  ],
  review: [
    needsChromium,
    async (contents, t) => {
      const [{ gate }, page] = [await setUp(), await newPage(t)];
      const review = await gate.review((await gate.hold({ tool: "send_email" })).request.id);
      await page.setContent("<confirmgate-review></confirmgate-review>");
      await page.evaluate(
        (review) => Object.assign(globalThis, { review, post: (path) => Object.assign(document, { title: path }) }),
        review,
      );
      await page.evaluate(
        (await build({ stdin: { contents, resolveDir: here }, bundle: true, write: false })).outputFiles[0].text,
      );
      await page.getByRole("button", { name: "Approve" }).click();
      assert.equal(await page.title(), "/approve");
    },
  ],
};

for (const page of pages) {
  for (const [n, sample] of samplesOf(page, "js|ts").entries()) {
    const expected = [...sample.matchAll(/\/\/ prints: (.*)/g)].map(([, line]) => `${line}\n`).join("");
    const [needs, check] = expected
      ? [{}, () => assert.equal(run(sample), expected)]
      : PARTS[/"confirmgate\/([\w-]+)"/.exec(sample)[1]];
    test(`${page}: sample ${n + 1} runs`, needs, (t) => check(sample, t));
  }
}

test("every policy in YAML loads", async () => {
  const [file, samples] = [join(newFolder(), "policy.yaml"), pages.flatMap((page) => samplesOf(page, "yaml"))];
  assert.ok(samples.length > 0);
  for (const sample of samples) {
    writeFileSync(
      file,
      sample.replace(/passkey:\S+/, passkey().key).replace(/ed25519:PUBLIC_KEY/g, () => ed25519().key),
    );
    assert.ok((await loadPolicy(file)).tools);
  }
});

const MADE_BY_COMMANDS = {
  "docs/audit.md": ["monday.checkpoint", /\S/],
  "docs/hooks.md": [".claude/settings.json", /PreToolUse/],
  "docs/mcp.md": ["files.yaml", /write_file/],
};

/** The README's own commands are those that run these tests. */
for (const page of pages.filter((page) => page !== "README.md" && samplesOf(page, "sh").length > 0)) {
  test(`${page}: its commands run`, async (t) => {
    const [cwd, { url }] = [newFolder(), await recordingServer(t)];
    mkdirSync(join(cwd, "work"));
    const files = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
    const commands = samplesOf(page, "sh")
      .join("")
      .replaceAll("npx @modelcontextprotocol/server-filesystem", `"${process.execPath}" "${files}"`)
      .replace(/https:\S+/, url);
    const script = `confirmgate() { "${process.execPath}" "${cli}" "$@" < /dev/null; }\n${commands}`;
    const env = { HOME: cwd, CONFIRMGATE_HOME: newFolder(), TOKEN: "unused" };
    await promisify(execFile)("bash", ["-ec", script], { cwd, env });
    const [file, content] = MADE_BY_COMMANDS[page];
    assert.match(readFileSync(join(cwd, file), "utf8"), content);
  });
}

test("every link leads to a file and a heading", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of pages) {
    for (const [, path, anchor] of textOf(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = join(repository, path ? join(dirname(page), path) : page);
      assert.ok(existsSync(target), `${page}: ${path}`);
      const anchors =
        anchor && [...readFileSync(target, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
      assert.ok(!anchor || anchors.includes(anchor), `${page}: ${path}#${anchor}`);
    }
  }
});
