import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setUp } from "./gate.mjs";
import { repository } from "./needs.mjs";

export const jsonLines = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Model-labelled cases. */
export const cases = (name) => jsonLines(new URL(`../inspectors/cases/${name}.jsonl`, import.meta.url));

/** Classifies the text of one argument under one tool's policy. */
export async function inspector(tool, arg) {
  const { gate } = await setUp({ policy: { tools: { tool } } });
  const classify = (text, rest) => gate.classify({ tool: "tool", args: { [arg]: text, ...rest } });
  const check = (lane, texts, rest) => {
    const wrong = texts.map((text) => [text, classify(text, rest)]).filter(([, answer]) => answer.lane !== lane);
    assert.deepEqual(
      wrong.map(([text, { reason }]) => `${String(text).slice(0, 200)}  => ${reason}`),
      [],
    );
  };
  return { classify, check, isRead: (text) => classify(text).lane === "read" };
}

/** One text a line, in which `⏎` is a line break. */
export const lines = (strings) =>
  strings.raw[0]
    .trim()
    .split(/\n\s*/)
    .map((line) => line.replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("＄", "$"));

/** The entries of the shell inspector's table, each with the words of its lines by key. */
export function commandTable() {
  const folder = join(repository, "src/inspect/shell/commands");
  const files = readdirSync(folder).filter((name) => name.endsWith(".txt"));
  const blocks = files.flatMap((name) => readFileSync(join(folder, name), "utf8").trim().split("\n\n"));
  const entries = [];
  for (const block of blocks) {
    const [names, ...rows] = block.split("\n").filter((row) => !row.startsWith("#"));
    const entry = {
      names: names.split(", "),
      "+": [],
      "-": [],
      flags: [],
      needs: [],
      is: [],
      like: [],
      operands: [],
      why: [],
      pattern: [],
      text: [],
      excludes: [],
      recurses: [],
    };
    for (const [, key, rest] of rows.map((row) => /^ {2}(\S+) (.*)/.exec(row)))
      entry[key === "then" ? "is" : key].push(...("+-".includes(key) ? [rest] : rest.split(" ")));
    for (const name of entry.like) entry.flags.push(...entries.find(({ names }) => names.includes(name)).flags);
    entries.push(entry);
  }
  return entries;
}
