// Tries one stated limit, just inside it and just past it, and prints how each call ends.

import { createGate, memoryStore } from "confirmgate";

const MIB = 1 << 20;
const filling = (unit, bytes) => unit.repeat(Math.floor(bytes / unit.length));
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const inList = (unit) => (bytes) => ({ tool: "act", argsJson: `[${filling(unit, bytes - 3)}0]` });
const inspected = (tool, arg, make) => (size) => ({ tool, args: { [arg]: make(size) } });
const doubled = (times) => Array.from({ length: times }).reduce((inner) => [inner, inner], 0);

/** Each with the size that is inside, and the one that is past. */
const LIMITS = {
  "one string": [(bytes) => ({ tool: "act", args: filling("a@b.test ", bytes - 2) }), 16 * MIB, 17 * MIB],
  "hidden characters": [(bytes) => ({ tool: "act", args: "a\u200b".repeat(bytes / 4 - 1) }), 16 * MIB, 17 * MIB],
  numbers: [inList("1,"), 16 * MIB, 17 * MIB],
  "small objects": [inList('{"a":[]},'), 16 * MIB, 17 * MIB],
  keys: [
    (count) => ({
      tool: "act",
      argsJson: `{${Array.from({ length: count }, (_, n) => `"${n.toString(36).padStart(9, "_")}":0`)}}`,
    }),
    1_190_000,
    1_300_000,
  ],
  "form fields": [
    (bytes) => ({ tool: "web", args: { method: "POST", url: "https://a.test/", body: filling("a=1&", bytes) } }),
    16 * MIB - 100,
    17 * MIB,
  ],
  "query fields": [
    (bytes) => ({ tool: "web", args: { method: "POST", url: `https://a.test/?${filling("a&;", bytes)}` } }),
    16 * MIB - 100,
    17 * MIB,
  ],
  depth: [(depth) => ({ tool: "act", argsJson: nested(depth) }), 128, 129],
  "shared references": [(times) => ({ tool: "act", args: doubled(times) }), 20, 100],
  "a script's bytes": [
    inspected("sh", "command", (bytes) => `echo ${"a".repeat(bytes - 5)}`),
    64 << 10,
    (64 << 10) + 1,
  ],
  "a script's tokens": [inspected("sh", "command", (count) => "ls;".repeat(count)), 2048, 2049],
  "a script's blocks": [inspected("sh", "command", (depth) => `${"{ ".repeat(depth)}ls${"; }".repeat(depth)}`), 8, 9],
  "SQL's bytes": [inspected("db", "sql", (bytes) => filling("SELECT 1;", bytes)), MIB, MIB + 9],
  "SQL's depth": [inspected("db", "sql", (depth) => `SELECT ${"(".repeat(depth)}1${")".repeat(depth)}`), 255, 257],
  "GraphQL's bytes": [inspected("api", "query", (bytes) => `{${filling("a ", bytes - 2)}}`), MIB, MIB + 2],
  "GraphQL's depth": [inspected("api", "query", (depth) => `${"{a".repeat(depth)}${"}".repeat(depth)}`), 127, 129],
};

const tools = {
  act: "confirm",
  web: { inspect: "http" },
  sh: { inspect: "shell" },
  db: { inspect: "sql", dialect: "mysql" },
  api: { inspect: "graphql" },
};
const gate = await createGate({ policy: { tools }, store: memoryStore() });
const [make, ...sizes] = LIMITS[process.argv[2]];
for (const size of sizes) {
  const { status, code = status, request } = await gate.run(make(size), () => {}, { scope: "chat" });
  if (request) {
    await gate.review(request.id);
    await gate.approve(request.id, { by: "lee", digest: request.digest });
  }
  console.log(code);
}
