import { readFileSync } from "node:fs";
import { createGate, memoryStore } from "confirmgate";
import { cedar, each, refund } from "./classify.mjs";
import { median, race, report, round } from "./measure.mjs";

const read = (path) =>
  readFileSync(new URL(path, import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const corpus = (path) => read(`../../shared/corpora/${path}`);

export const gate = await createGate({
  policy: {
    tools: {
      command: { inspect: "shell" },
      sql: { inspect: "sql", dialect: "sqlite" },
      query: { inspect: "graphql" },
      url: { inspect: "http" },
    },
  },
  store: memoryStore(),
});

/** Each tool is named after the argument that it inspects. */
export const actionOf = (tool, text) => ({
  tool,
  args: tool === "url" ? { method: "GET", url: text } : { [tool]: text },
});

function microseconds(action) {
  const start = performance.now();
  gate.classify(action);
  return (performance.now() - start) * 1000;
}

/** The median over the texts, after as many calls again to warm up. */
function typical(tool, texts) {
  const actions = texts.map((text) => actionOf(tool, text));
  const pass = () =>
    Array.from({ length: Math.max(20_000, actions.length) }, (_, n) => microseconds(actions[n % actions.length]));
  pass();
  return median(pass());
}

export default async function () {
  const commands = (name) => corpus(`${name}/commands.jsonl`).map(({ command }) => command);
  const urls = Array.from(
    { length: 1000 },
    (_, n) => `https://shop${n}.example.test/orders/${n}/items?page=${n % 9}&sort=price`,
  );
  for (const [what, tool, texts, most, share] of [
    ["shell, mini-swe-agent", "command", commands("mini-swe-agent"), 10, 1 / 4],
    ["shell, NL2Bash", "command", commands("nl2bash"), 10, 1 / 4],
    ["SQL, Spider", "sql", corpus("spider/dev-gold.jsonl").map(({ sql }) => sql), 20, 1 / 2],
    [
      "GraphQL, the labelled cases",
      "query",
      read("../pkg-tests/inspectors/cases/graphql.jsonl").map(({ query }) => query),
    ],
    ["HTTP, a GET with a query", "url", urls],
  ]) {
    const ours = typical(tool, texts);
    const [theirs] = await race([each(cedar())], refund, 1000);
    const figures = `${round(ours)} µs, Cedar ${round(theirs)} µs`;
    report(what, figures, most && `${most} µs or ${share} of Cedar`, ours <= Math.max(most, share * theirs));
  }

  for (const [tool, unit] of [
    ["command", "ls -l src | wc; "],
    ["sql", "SELECT abs(a) FROM t; "],
    ["query", "{ a(b: 1) { c } } "],
  ]) {
    const time = (text) => round(median(Array.from({ length: 5 }, () => microseconds(actionOf(tool, text)))) / 1000);
    const [small, large, open] = [time(unit.repeat(60)), time(unit.repeat(600)), time("(".repeat(100_000))];
    report(`${tool}: 60 parts, 600, brackets`, `${small} ms, ${large} ms, ${open} ms`);
  }
}
