// Prints seeded vectors for `vectors/format-1.json`. That file is frozen: every later version must agree with it.
// Canonical text and digests come from another library, and the stored forms from the gate.

import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import { createGate, memoryStore } from "confirmgate";
import fc from "fast-check";

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const [secret, now] = ["the secret of the confirmgate format vectors", 1_800_000_000_000];
const policy = { tools: { pay: "confirm", look: "read" } };

const written = [
  "{}",
  "[]",
  "0",
  "-0.0",
  "1.0",
  "1e21",
  "1e-7",
  "123456789012345680000",
  "9007199254740992",
  "5e-324",
  "1.7976931348623157e308",
  "0.1",
  '"\\u0000\\b\\t\\n\\f\\r\\"\\\\\\/\\u007f\\u2028"',
  '{"\\ufb33":1,"\\ud83d\\ude00":2,"a":3,"":4,"10":5,"9":6}',
  '{"e\\u0301":1,"\\u00e9":2}',
  '{"__proto__":{"b":[true,null],"a":false}}',
  `${"[".repeat(128)}${"]".repeat(128)}`,
];
const generated = fc
  .sample(fc.json({ stringUnit: "grapheme", maxDepth: 3 }), { seed: 8, numRuns: 60 })
  .filter((text) => text !== "null");
const canonical = [...written, ...generated].map((json) => {
  const digest = createHash("sha256")
    .update(canonicalize({ args: JSON.parse(json), tool: "pay", v: 1 }))
    .digest("hex");
  return { json, canonical: canonicalize(JSON.parse(json)), digest };
});
const refused = [
  ...["9007199254740993", "[-18446744073709551617]", '"\\ud800"', '{"\\udc00":1}', "1e999", "NaN"].map((json) => ({
    json,
    code: "invalid_action",
  })),
  ...['{"a":1,"a":1}', '{"a":1,}', "[1] 2", "'a'"].map((json) => ({ json, code: "invalid_action", onlyAsText: true })),
  { json: `${"[".repeat(129)}${"]".repeat(129)}`, code: "too_large" },
];

const [memory, rows] = [memoryStore(), new Map()];
// It is not volatile, so it gets the sealed forms.
const store = {
  ...memory,
  volatile: undefined,
  commit(commit) {
    const committed = memory.commit(commit);
    for (const { key } of commit.writes.filter(({ key }) => key.length === 32))
      rows.set(key, { key, ...memory.load([key], true)[0] });
    return committed;
  },
};
const gate = await createGate({ policy, store, secret, clock: () => now });
const args = { to: "ané", amount: 12.5 };
async function tokenFor(args) {
  const { id, digest } = (await gate.run({ tool: "pay", args }, () => {})).request;
  return (await gate.approve(id, { by: "lee", digest })).token;
}
const spent = await tokenFor(args);
await gate.run({ tool: "pay", args }, () => {}, { token: spent });
await gate.run({ tool: "look" }, () => {});
const token = await tokenFor(args);
await gate.close();

const flipped = (text, at) => text.slice(0, at) + (text[at] === "0" ? "1" : "0") + text.slice(at + 1);
const attempt = (why, expected, change) => ({ why, token, args, now, ...change, expected });
const stored = [...rows.values()].map(({ key, version, value, args }) => ({
  key,
  version,
  value: hex(value),
  args: args ? hex(args) : null,
}));
const withLast = (change) => ({ rows: [stored[0], { ...stored[1], ...change }] });
const tokens = [
  attempt("as approved", "done"),
  attempt("keys in another order", "done", { args: { amount: 12.5, to: "ané" } }),
  attempt("at the last moment", "done", { now: now + 59_999 }),
  attempt("too late", "expired", { now: now + 60_000 }),
  attempt("other arguments", "action_mismatch", { args: { ...args, amount: 125 } }),
  attempt("spent", "already_used", { token: spent }),
  attempt("another request", "unknown_token", { token: flipped(token, 20) }),
  attempt("another key", "bad_signature", { token: flipped(token, 40) }),
  attempt("another MAC", "bad_signature", { token: flipped(token, 100) }),
  attempt("another version", "malformed_token", { token: token.replace("cg1", "cg2") }),
  attempt("cut short", "malformed_token", { token: token.slice(0, -1) }),
  attempt("in upper case", "malformed_token", { token: `cg1${token.slice(3).toUpperCase()}` }),
  attempt("an altered record", "bad_signature", withLast({ value: flipped(stored[1].value, 30) })),
  attempt("a record under another version", "bad_signature", withLast({ version: 3 })),
  attempt(
    "another request's record",
    "bad_signature",
    withLast({ value: stored[0].value, version: stored[0].version }),
  ),
];

const lines = [...memory.entries()];
const copy = (why, entries, ok = false) => ({ why, entries, ok });
const places = lines.map((_, place) => place);
const audits = [
  copy("whole", places, true),
  copy("one removed", places.toSpliced(2, 1)),
  copy("the first removed", places.slice(1)),
  copy("the last removed", places.slice(0, -1)),
  copy("two swapped", places.with(1, 2).with(2, 1)),
  copy("one repeated", places.toSpliced(2, 0, 2)),
  copy("one edited", places.with(1, lines[1].replace('"lee"', '"kim"'))),
];
const head = hex(memory.chains()[0].head);
console.log(JSON.stringify({ canonical, refused, secret, policy, rows: stored, head, lines, tokens, audits }, null, 1));
