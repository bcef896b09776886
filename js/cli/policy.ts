import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { createGate, type Gate, memoryStore, type Policy } from "../index.js";
import { describeQuorum } from "../ui/element/text.js";
import { say, sayJson, withGate } from "./context.js";
import { createFile } from "./home/files.js";
import { setUpHome } from "./home/folder.js";
import { type HomeOptions, homePolicy } from "./home/index.js";
import { namedStore, policyFile } from "./home/options.js";
import { homePaths } from "./home/paths.js";
import { draft, headerOption, urlOption } from "./mcp.js";

const STARTER = `# Lanes: read runs, allow runs within a cap, confirm waits for a person, deny never runs.
# Try a call with: confirmgate check send_email '{"to":"ana@example.test"}'

# The lane of a tool that is not listed. Without this line it is denied.
unknown: confirm

tools:
  send_email: confirm
  # read_file: read
  # web_fetch: { inspect: http }
  # run_command: { inspect: shell, arg: command }
  # refund: { lane: confirm, retype: amount }
`;

async function init(command: Command): Promise<void> {
  const options = command.optsWithGlobals<HomeOptions>();
  const { policy = homePaths().policy, secretFile } = options;
  const store = namedStore(options);
  if (store !== undefined && options.policy === undefined)
    throw new Error("with a store of your own, name the new policy with --policy");
  if (store === undefined) setUpHome(!secretFile && !process.env.CONFIRMGATE_SECRET);
  const starter = /\.json$/i.test(policy) ? '{\n  "unknown": "confirm",\n  "tools": {}\n}\n' : STARTER;
  const isNew = !existsSync(policy) && createFile(policy, starter);
  await withGate(command, async () => {}, { policy: true });
  if (store === undefined) say(`The store and key are in ${homePaths().folder}`);
  say(`${isNew ? "A starter policy is now in" : "The policy stays as it is in"} ${policy}`);
  say('An agent shares them by createGate(await openHome()), with openHome from "confirmgate/home".');
}

/** The two ways in which a rule surprises its author: an argument that it leaves out, and one that the call does. */
function notesOnRules(gate: Gate, policy: Policy, tool: string, args: Record<string, unknown>): string[] {
  const rules: readonly { when: object }[] = Object(Object(policy.tools)[tool]).rules ?? [];
  const given = Object.keys(Object(args));
  const matches = (args: unknown, index: number) => gate.classify({ tool, args }).rule.endsWith(`.rules[${index}]`);
  return rules.flatMap(({ when }, index) => {
    const conditions = Object.entries(when).map(([path, condition]) => ({
      name: path.split(/(?<!\\)\./)[0]?.replaceAll("\\.", ".") ?? "",
      condition,
    }));
    const absent = conditions.filter(({ name, condition }) => condition !== "any" && !given.includes(name));
    if (absent.length > 0)
      return `rules[${index}] tests ${absent.map(({ name }) => name).join(", ")}, which the call lacks`;
    const unnamed = given.filter((key) => !conditions.some(({ name }) => name === key));
    const named = Object.fromEntries(given.filter((key) => !unnamed.includes(key)).map((key) => [key, args[key]]));
    if (matches(args, index) || !matches(named, index)) return [];
    return `rules[${index}] would match if it named ${unnamed.join(", ")}; "any" will do`;
  });
}

async function check(tool: string | undefined, args: string, json: boolean, options: HomeOptions): Promise<void> {
  const policy = await homePolicy(options);
  const gate = await createGate({ policy, store: memoryStore() });
  const file = policyFile(options);
  if (tool === undefined)
    return say(file ? `${file} is valid.` : "There is no policy, so every tool needs confirmation.");
  const action = { tool, argsJson: args === "-" ? await text(process.stdin) : args };
  const answer = { digest: gate.digest(action), ...gate.classify(action) };
  // A request in a store of its own tells what an approver would be asked.
  const held = answer.lane === "confirm" ? await gate.run(action, () => {}) : undefined;
  const {
    quorums = [],
    retype = [],
    warnings = [],
  } = held?.status === "pending" ? await gate.review(held.request.id) : {};
  const notes = notesOnRules(gate, policy, tool, JSON.parse(action.argsJson));
  if (json) return sayJson({ ...answer, quorums, retype, warnings, notes });
  const rows = [
    ["Lane", answer.lane],
    ["Rule", answer.rule],
    ["Reason", answer.reason],
    ...quorums.map((quorum) => ["Needs", describeQuorum(quorum)]),
    ...retype.map(({ field }) => ["Typed", field]),
    ...warnings.map(({ field, message }) => ["Warning", field ? `${field}: ${message}` : message]),
    ...notes.map((note) => ["Note", note]),
    ["Digest", answer.digest],
  ];
  for (const [name = "", value] of rows) say(name.padEnd(9) + value);
}

export function addPolicyCommands(program: Command): void {
  program
    .command("init")
    .description(
      "set up the store, the key and a starter policy; keeps what exists. With an MCP server, draft a policy for its tools",
    )
    .argument("[command...]", "after --, the command of an MCP server")
    .addOption(urlOption())
    .addOption(headerOption())
    .action((words, { url, header }, command) =>
      words.length > 0 || url ? draft(command, { words, url, header }) : init(command),
    );
  program
    .command("check")
    .description("explain the policy's answer for an action, or with none check the policy itself")
    .argument("[tool]")
    .argument("[args]", "JSON text, or - for standard input", "{}")
    .option("--json", "print an object")
    .action((tool, args, { json }, command) => check(tool, args, json, command.optsWithGlobals()));
}
