// What every JavaScript host must pass. It uses nothing but the package and the language.

import vectors from "./vectors.mjs";

const bytes = (hex) => (hex ? Uint8Array.from(hex.match(/../g), (pair) => Number.parseInt(pair, 16)) : undefined);

function same(actual, expected, what) {
  const [one, other] = [JSON.stringify(actual), JSON.stringify(expected)];
  if (one !== other) throw new Error(`${what}: expected ${other}, got ${one}`);
}

/** A durable store that holds the vectors' rows. */
function storeOf({ memoryStore }, rows) {
  const row = (key) =>
    rows
      .filter((one) => one.key === key)
      .map(({ version, value, args }) => ({ version, value: bytes(value), args: bytes(args) }))[0];
  const chains = () => [{ name: "main", head: bytes(vectors.head) }];
  return {
    ...memoryStore(),
    volatile: undefined,
    load: (keys) => keys.map(row),
    commit: () => "stored",
    chains,
  };
}

export const checks = {
  async vectors(api) {
    const { policy, secret } = vectors;
    const gate = await api.createGate({ policy, secret, store: storeOf(api, vectors.rows) });
    for (const { json, digest } of vectors.canonical)
      same(
        [gate.digest({ tool: "pay", argsJson: json }), gate.digest({ tool: "pay", args: JSON.parse(json) })],
        [digest, digest],
        json,
      );
    for (const { json, code } of vectors.refused) same(gate.classify({ tool: "pay", argsJson: json }).rule, code, json);
    for (const { why, entries, ok } of vectors.audits)
      same((await gate.verifyAudit(entries.map((entry) => vectors.lines[entry] ?? entry))).ok, ok, why);
    for (const { why, token, args, now, rows = vectors.rows, expected } of vectors.tokens) {
      const later = await api.createGate({ policy, secret, store: storeOf(api, rows), clock: () => now });
      const { status, code = status } = await later.run({ tool: "pay", args }, () => {}, { token });
      same(code, expected, why);
    }
  },

  async cycle({ createGate, memoryStore, GateError }) {
    const gate = await createGate({ policy: { tools: { pay: "confirm" } }, store: memoryStore() });
    const [action, ran] = [{ tool: "pay", args: { to: "ané", note: "😀".repeat(20_000) } }, []];
    const { id, digest } = (await gate.run(action, () => {})).request;
    const text = new TextEncoder().encode(
      JSON.stringify({ args: { note: action.args.note, to: "ané" }, tool: "pay", v: 1 }),
    );
    same([...bytes(digest)], [...new Uint8Array(await crypto.subtle.digest("SHA-256", text))], "a large digest");
    const { token } = await gate.approve(id, { by: "lee", digest });
    await Promise.all([1, 2, 3].map(() => gate.run(action, (args) => ran.push(args), { token })));
    same(ran, [action.args], "executions");
    same(await gate.verifyAudit(), { ok: true, entries: 6 }, "the audit");
    for (const refused of [
      gate.approve(id, { by: "lee", digest }),
      gate.searchAudit({ limit: 0 }),
      gate.fetch("https://example.test/", { method: "POST" }),
    ])
      same(await refused.catch((error) => error instanceof GateError), true, "an error's class");
    await gate.close();
  },

  async sql({ createGate, memoryStore }) {
    const gate = await createGate({
      policy: { tools: { query: { inspect: "sql", dialect: "postgres" } } },
      store: memoryStore(),
    });
    same(
      ["SELECT 1", "SELECT 1; DROP TABLE a"].map((sql) => gate.classify({ tool: "query", args: { sql } }).lane),
      ["read", "confirm"],
      "SQL",
    );
  },

  async shell({ createGate, memoryStore }) {
    const gate = await createGate({
      policy: { tools: { run: { inspect: "shell", commands: { "make *": "allow" } } } },
      store: memoryStore(),
    });
    const lanes = ["git status | head", "ls; make all", "ls > a"].map(
      (command) => gate.classify({ tool: "run", args: { command } }).lane,
    );
    same(lanes, ["read", "allow", "confirm"], "commands");
  },

  async review({ createGate, memoryStore }) {
    const gate = await createGate({ policy: { tools: { pay: "confirm" } }, store: memoryStore() });
    const { request } = await gate.run({ tool: "pay", args: { to: "a\u202eb" } }, () => {});
    same((await gate.review(request.id)).fields[0].value, "a⟦U+202E⟧b", "the review");
  },
};

export async function suite(api) {
  for (const check of Object.values(checks)) await check(api);
  return "passed";
}
