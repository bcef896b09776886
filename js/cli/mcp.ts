import { existsSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { type Command, InvalidArgumentError, Option } from "commander";
import { createGate, memoryStore } from "../index.js";
import { followLinks } from "../integrations/links.js";
import { claimsToRead, draftPolicy, summaryOf, toolsOf } from "../integrations/mcp/draft.js";
import { scopeOf } from "../integrations/mcp/identity.js";
import type { ToolDefinition } from "../integrations/mcp/messages.js";
import { proxy } from "../integrations/mcp/proxy.js";
import type { Server } from "../integrations/mcp/upstream.js";
import { escapeHidden } from "../ui/element/text.js";
import { collect, say, USAGE_ERROR, waitOption, withGate } from "./context.js";
import { createFile } from "./home/files.js";
import type { HomeOptions } from "./home/index.js";

export const urlOption = (): Option =>
  new Option("--url <url>", "a Streamable HTTP server, in place of a command").argParser((text) => {
    if (/^https?:/.test(text) && URL.canParse(text)) return text;
    throw new InvalidArgumentError("Expected an http or https URL.");
  });

export const headerOption = (): Option =>
  new Option("--header <name: value>", "with --url: a header to send; may be repeated").argParser(
    (text, earlier?: string[]) => {
      if (/^[\w-]+:/.test(text)) return collect(text, earlier);
      throw new InvalidArgumentError("Expected NAME: VALUE.");
    },
  );

function checkServer(command: Command, { words, url }: Server): void {
  if (words.length > 0 === (url !== undefined))
    command.error("error: give the server's command after --, or its --url", { exitCode: USAGE_ERROR });
}

async function acceptedReads(tools: ToolDefinition[]): Promise<Set<string>> {
  const reads = new Set<string>();
  if (!process.stdin.isTTY) return reads;
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  for (const tool of tools.filter(claimsToRead)) {
    console.error(`\n${escapeHidden(tool.name)}: ${summaryOf(tool)}`);
    if (/^y/i.test(await lines.question("The server claims that it only reads. Let it run unasked? [y/N] ")))
      reads.add(tool.name);
  }
  lines.close();
  return reads;
}

export async function draft(command: Command, server: Server): Promise<void> {
  checkServer(command, server);
  const { policy: file } = command.optsWithGlobals<HomeOptions>();
  if (file !== undefined && (existsSync(file) || /\.json$/i.test(file)))
    throw new Error(`${file} must be a new YAML file`);
  const tools = await toolsOf(server);
  const text = draftPolicy(await createGate({ policy: {}, store: memoryStore() }), tools, await acceptedReads(tools));
  if (file === undefined) process.stdout.write(text);
  else if (createFile(file, text))
    say(`A draft for ${tools.length} tools is in ${file}. Read it, then pass it to confirmgate mcp.`);
  else throw new Error(`${file} must be a new YAML file`);
}

export function addMcpCommand(program: Command): void {
  program
    .command("mcp")
    .description("serve an MCP server's tools through the gate, on standard input and output")
    .argument("[command...]", "after --, the command that starts the server")
    .addOption(urlOption())
    .addOption(headerOption())
    .addOption(waitOption())
    .option("--name <name>", "what approvers see as the server's name")
    .action((words, { url, header, wait, name }, command) => {
      const server = { words, url, header };
      checkServer(command, server);
      return withGate(
        command,
        async (gate, _, { policy, secret }) => {
          const scope = scopeOf(server, name, secret.at(-1) ?? "");
          process.exitCode = await proxy(server, { gate, policy, scope, waitMs: wait * 1000 });
        },
        // A command may be a container or a remote shell, with other files. So a link here only adds doubt.
        { policy: true, tools: url === undefined ? { followLinks } : {} },
      );
    });
}
