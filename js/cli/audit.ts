import { open } from "node:fs/promises";
import { type Command, InvalidArgumentError } from "commander";
import type { AuditEntry, Gate } from "../index.js";
import { describeEntry, escapeHidden } from "../ui/element/text.js";
import { say, wholeNumber, withGate, writeLines } from "./context.js";
import { readText } from "./home/files.js";
import { fullId } from "./ids.js";
import { lineSplitter } from "./lines.js";
import { userName } from "./user.js";

const EXACT = ["event", "tool", "scope", "by", "requester", "request", "lane"] as const;
const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

type Filters = Partial<Record<(typeof EXACT)[number] | "search", string> & Record<"since" | "until" | "last", number>>;

function time(text: string): number {
  const [, count, unit = ""] = /^(\d+)([smhd])$/.exec(text) ?? [];
  const at = count
    ? Date.now() - Number(count) * (UNITS[unit] ?? 0)
    : /^\d{4}-\d\d-\d\d/.test(text) && Date.parse(text);
  if (at === false || Number.isNaN(at))
    throw new InvalidArgumentError("Expected an ISO 8601 time, or an age such as 30m.");
  return at;
}

async function* newestFirst(gate: Gate, text: string): AsyncIterable<AuditEntry> {
  let cursor: string | undefined;
  do {
    const page = await gate.searchAudit({ text, limit: 1000, cursor });
    yield* page.entries;
    cursor = page.cursor;
  } while (cursor);
}

async function* filtered(gate: Gate, filters: Filters): AsyncIterable<AuditEntry> {
  const { since = 0, until = Number.POSITIVE_INFINITY, search, last } = filters;
  const exact = EXACT.filter((name) => filters[name] !== undefined);
  const matches = (entry: AuditEntry) =>
    entry.at >= since && entry.at <= until && exact.every((name) => entry[name] === filters[name]);
  if (last === undefined && search === undefined) {
    for await (const entry of gate.audit()) if (matches(entry)) yield entry;
    return;
  }
  const found: AuditEntry[] = [];
  for await (const entry of newestFirst(gate, [search, ...exact.map((name) => filters[name])].join(" "))) {
    if (found.length === (last ?? 1000)) break;
    if (matches(entry)) found.push(entry);
  }
  yield* found.reverse();
}

function drawEntry(entry: AuditEntry): string {
  const { at, event, request = "", tool = "" } = entry;
  const start = `${new Date(at).toJSON()}  ${event.padEnd(9)}  ${request.padEnd(32)}  ${tool}`;
  return `${escapeHidden(start)}  ${describeEntry(entry)}`.trimEnd();
}

async function* mapped<Item>(items: AsyncIterable<Item> | Iterable<Item>, draw: (item: Item) => string) {
  for await (const item of items) yield draw(item);
}

async function* linesOf(file: string): AsyncIterable<string> {
  const input = file === "-" ? process.stdin : (await open(file)).createReadStream();
  const split = lineSplitter();
  for await (const piece of input.setEncoding("utf8")) {
    if (piece.includes("\0")) throw new Error(`${file} is not UTF-8; export it again without converting it`);
    for (const line of split(piece)) yield line.trim();
  }
  for (const line of split("\n")) yield line.trim();
}

async function verify(gate: Gate, file: string | undefined, options: { checkpoint?: true; against?: string }) {
  const kept = options.against === undefined ? undefined : readText(options.against, "invalid_option");
  // Taken first, so that every entry it vouches for has been verified.
  const taken = options.checkpoint && (await gate.checkpoint());
  const report = await gate.verifyAudit(file === undefined ? undefined : linesOf(file), { checkpoint: kept });
  if (!report.ok) {
    const isOnlyCopy = file !== undefined && kept === undefined && (taken || /missing/.test(report.problem));
    const hint = isOnlyCopy
      ? ". To check a kept checkpoint, or an export as of its own day, pass --against CHECKPOINT"
      : "";
    throw new Error(`the audit does not verify: ${report.problem}${hint}`);
  }
  (taken ? console.error : console.log)(`The audit verifies: ${report.entries} entries.`);
  if (taken) say(taken);
}

export function addAuditCommands(program: Command): void {
  const audit = program.command("audit").description("list, export or verify the audit, or set its retention");
  const list = audit.command("list", { isDefault: true }).description("list entries, oldest first (the default)");
  for (const name of EXACT) list.option(`--${name} <${name}>`, `only entries whose ${name} is this`);
  list
    .option("--since <time>", "from this ISO 8601 time, or age such as 30m or 7d", time)
    .option("--until <time>", "up to this time or age", time)
    .option("--search <words>", "only entries that hold all of these words; implies --last 1000")
    .option("--last <count>", "only the latest entries", wholeNumber(1_000_000))
    .option("--json", "print JSON Lines")
    .action(({ json, ...filters }, command) =>
      withGate(command, async (gate, store) => {
        const request = filters.request && (await fullId(gate, store, filters.request));
        let count = 0;
        const draw = (entry: AuditEntry) => {
          count++;
          return json ? escapeHidden(JSON.stringify(entry)) : drawEntry(entry);
        };
        await writeLines(mapped(filtered(gate, { ...filters, request }), draw));
        if (count === 0) console.error("No entry matches.");
      }),
    );
  audit.addHelpText("after", () => `\n${list.helpInformation()}`);

  audit
    .command("export")
    .description("print every entry as JSON Lines, exactly as stored")
    .action((_, command) =>
      withGate(
        command,
        (_, store) => writeLines(process.stdout.isTTY ? mapped(store.entries(), escapeHidden) : store.entries()),
        { anySecret: true },
      ),
    );

  audit
    .command("verify")
    .description("find edited, removed, reordered and missing entries")
    .argument("[file]", "an export to check against the store's heads, or - for standard input")
    .option("--checkpoint", "also print a checkpoint to keep elsewhere")
    .option("--against <file>", "hold the store or the export to a checkpoint that was kept")
    .action((file, options, command) => withGate(command, (gate) => verify(gate, file, options), { anySecret: true }));

  audit
    .command("retain")
    .description("change how long the store keeps entries, for every gate that uses it")
    .argument("<seconds>", "a number of seconds, or forever", (text) =>
      text === "forever" ? Number.POSITIVE_INFINITY : wholeNumber(2 ** 32 - 1)(text),
    )
    .action((auditSeconds: number, _, command) =>
      withGate(command, async (gate) => {
        await gate.setRetention({ by: userName(), auditSeconds });
        say(
          `The store now keeps audit entries ${Number.isFinite(auditSeconds) ? `for ${auditSeconds} seconds` : "for ever"}.`,
        );
      }),
    );
}
