import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import canonicalize from "canonicalize";
import fc from "fast-check";
import { all, assertHas, mail, policy, setUp } from "../support/gate.mjs";
import { corpus, needsCorpora } from "../support/needs.mjs";

const { gate, run, request } = await setUp();
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const expected = (tool, args) => sha256(canonicalize({ args, tool, v: 1 }));
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

test("the digest agrees with an independent library, for values and for JSON text", () => {
  const text = fc.string({ unit: "binary", size: "medium" });
  const value = fc.oneof(
    fc.jsonValue({ stringUnit: "binary" }),
    fc.dictionary(text, fc.array(text)),
    fc.array(fc.double({ noNaN: true, noDefaultInfinity: true })),
  );
  const property = fc.property(fc.string({ unit: "binary", minLength: 1 }), value, (tool, args) => {
    assert.equal(gate.digest({ tool, args }), expected(tool, args));
    assert.equal(gate.digest({ tool, argsJson: JSON.stringify(args, null, 1) }), expected(tool, args));
  });
  fc.assert(property, { seed: 8785, numRuns: 2000 });
});

test("the digest is right on both sides of every buffer size", () => {
  for (const size of [0, 7, 8, 63, 64, 65, 254, 255, 256, 1530, 1536, 8192, 32_767, 32_768, 32_769, 700_001]) {
    for (const unit of ["a", '"', "é\n", "🙂", "\0東"]) {
      const args = { [unit.repeat(size)]: [unit.repeat(size)], list: Array(size).fill(1.5) };
      assert.equal(gate.digest({ tool: "t", args }), expected("t", args));
    }
  }
});

test("what is stored, shown and run is the value that was given", async () => {
  const property = fc.asyncProperty(fc.jsonValue({ stringUnit: "binary" }), async (value) => {
    const { gate, request, approve, run } = await setUp();
    const [action, json] = [{ ...mail, args: value }, JSON.stringify(value)];
    const held = await request(action);
    assert.equal(JSON.stringify((await all(gate.pending()))[0].args), json);
    assert.deepEqual((await run(action, { token: await approve(held) })).args, JSON.parse(json));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("absent arguments are {}, and an undefined property is dropped", () => {
  assert.equal(gate.digest({ tool: "t" }), sha256('{"args":{},"tool":"t","v":1}'));
  assert.equal(gate.digest({ tool: "t", args: { a: undefined } }), gate.digest({ tool: "t" }));
});

test("strings are never normalised", () => {
  assert.notEqual(gate.digest({ tool: "t", args: "é" }), gate.digest({ tool: "t", args: "e\u0301" }));
});

test("plain objects of any origin pass, and __proto__ is only a key", async () => {
  const args = {
    bare: Object.assign(Object.create(null), { a: 1 }),
    foreign: runInNewContext("({ a: [1] })"),
    ...JSON.parse('{"__proto__":{"admin":true}}'),
  };
  const { value } = await gate.run({ tool: "read_file", args }, (ran) => ran);
  assert.equal(JSON.stringify(value), '{"bare":{"a":1},"foreign":{"a":[1]},"__proto__":{"admin":true}}');
  assert.equal(value.admin, undefined);
});

test("a wide object runs as a plain one, in its own order", async () => {
  const pairs = Array.from({ length: 300 }, (_, n) => `"k${(n * 7) % 300}":${n}`);
  const text = `{${pairs},"__proto__":{"admin":true}}`;
  const { value } = await gate.run({ tool: "read_file", args: JSON.parse(text) }, (ran) => ran);
  assert.deepEqual([JSON.stringify(value), Object.getPrototypeOf(value)], [text, Object.prototype]);
});

test("what JSON would change is refused, with its path and a remedy", async () => {
  const cycle = { list: [] };
  cycle.list.push(cycle);
  for (const [value, message] of [
    [Number.NaN, "args.a[0] is NaN; pass a finite number"],
    [-1 / 0, "args.a[0] is -Infinity"],
    [1n, "args.a[0] is a BigInt; pass a string"],
    [new Date(), "args.a[0] is a Date; pass date.toISOString()"],
    [new Map(), "args.a[0] is a Map"],
    [new Uint8Array(1), "args.a[0] is binary data; pass a base64 string"],
    [new (class Order {})(), "args.a[0] is an instance of Order"],
    [Object.create({ inherited: 1 }), "args.a[0] is an instance of"],
    [Object("boxed"), "args.a[0] is an instance of String"],
    [{ toJSON() {} }, "args.a[0].toJSON is a function"],
    [Symbol("s"), "args.a[0] is a symbol"],
    [undefined, "args.a[0] is undefined; pass null"],
    [new Array(2), "args.a[0][0] is undefined"],
    ["x\ud800", "args.a[0] has a lone surrogate"],
    [`${"x".repeat(99)}\udc00`, "args.a[0] has a lone surrogate"],
    [{ "\ud800 b": 1 }, 'args.a[0]["\\ud800 b"] has a key with a lone surrogate'],
    [cycle, "args.a[0].list[0] is a cycle"],
    [
      {
        get bad() {
          throw new RangeError("x");
        },
      },
      "args.a[0].bad could not be read (RangeError)",
    ],
  ]) {
    const action = { tool: "read_file", args: { a: [value] } };
    const { code, reason } = await run(action);
    assert.equal(code, "invalid_action");
    assert.ok(reason.includes(message), reason);
    assert.equal(gate.classify(action).lane, "deny");
    assert.throws(() => gate.digest(action), { name: "GateError", code: "invalid_action" });
  }
});

test("an action that is not one is refused", async () => {
  const actions = [
    undefined,
    null,
    "read_file",
    {},
    { tool: 1 },
    { tool: "" },
    { tool: "x".repeat(257) },
    { tool: "read_file", args: {}, argsJson: "{}" },
  ];
  for (const action of actions) assert.equal((await run(action)).code, "invalid_action");
});

test("JSON text with a duplicate key or a rounded integer is refused", async () => {
  assert.match((await run({ tool: "read_file", argsJson: '{"to":"ana","to":"bo"}' })).reason, /key "to" twice/);
  assert.match(
    (await run({ tool: "read_file", argsJson: '{"id":9007199254740993}' })).reason,
    /args\.id is an integer/,
  );
  // The last two would be valid as tapes.
  for (const argsJson of ['{"to":1,"to":2}', "9007199254740993", "\b{}", "\0", "\x07\0\0\0\0"])
    assert.equal(gate.classify({ tool: "read_file", argsJson }).rule, "invalid_action");
  assertHas(await run({ tool: "read_file", argsJson: ' {"id": 1e2}' }), { status: "done", args: { id: 100 } });
});

test("the limits are exact", async () => {
  const MiB = 1 << 20;
  for (const [args, result] of [
    ["x".repeat(16 * MiB - 2), "done"],
    ["x".repeat(16 * MiB - 1), "too_large"],
    ["\0".repeat(3 * MiB), "too_large"],
    ["x".repeat(200 * MiB), "too_large"],
    [new Array(2 ** 32 - 1), "too_large"],
    [nested(128), "done"],
    [nested(129), "too_large"],
    [nested(100_000), "too_large"],
  ]) {
    const outcome = await gate.run({ tool: "read_file", args }, () => {});
    assert.equal(outcome.code ?? outcome.status, result);
    assert.equal(gate.classify({ tool: "read_file", args }).lane, result === "done" ? "read" : "deny");
  }
  assert.equal((await request(mail)).digest, expected(mail.tool, mail.args));
});

test("a policy sets its own limits, and shared references cannot outgrow them", async () => {
  const { result } = await setUp({ policy: { ...policy, limits: { bytes: 101, depth: 512 } } });
  let endless = [];
  for (let n = 0; n < 100; n++) endless = [endless, endless];
  assert.equal(await result({ tool: "read_file", args: endless }), "too_large");
  assert.equal(await result({ tool: "read_file", args: Array(50).fill(0) }), "done");
  assert.equal(await result({ tool: "read_file", args: Array(51).fill(0) }), "too_large");
  const deep = await setUp({ policy: { ...policy, limits: { depth: 512 } } });
  assert.equal(await deep.result({ tool: "read_file", argsJson: JSON.stringify(nested(512)) }), "done");
});

test("the RFC 8785 vectors", needsCorpora, () => {
  const names = readdirSync(corpus("jcs/input"));
  assert.equal(names.length, 6);
  for (const name of names) {
    const [input, output] = ["input", "output"].map((folder) => readFileSync(corpus("jcs", folder, name), "utf8"));
    const digest = sha256(`{"args":${output},"tool":"t","v":1}`);
    assert.equal(gate.digest({ tool: "t", argsJson: input }), digest, name);
    assert.equal(gate.digest({ tool: "t", args: JSON.parse(input) }), digest, name);
  }
});

test("JSONTestSuite", needsCorpora, () => {
  const names = readdirSync(corpus("jsontestsuite/test_parsing"));
  assert.equal(names.length, 283);
  for (const name of names) {
    const argsJson = readFileSync(corpus("jsontestsuite/test_parsing", name), "utf8");
    const digest = () => gate.digest({ tool: "t", argsJson });
    if (name.startsWith("y_") && !name.includes("duplicated_key"))
      assert.equal(digest(), expected("t", JSON.parse(argsJson)), name);
    else assert.throws(digest, { code: /^(invalid_action|too_large)$/ }, name);
  }
});
