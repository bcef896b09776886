import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv from "ajv";
import { policy, setUp } from "../support/gate.mjs";

const validate = new Ajv({ strict: false }).compile(createRequire(import.meta.url)("confirmgate/policy.schema.json"));

async function classifier(policy) {
  assert.ok(validate(policy), JSON.stringify(validate.errors));
  return (await setUp({ policy })).gate.classify;
}

/** Checks a rule both ways. What cannot be evaluated must not loosen, and must tighten. */
async function checkRule(when, { yes = [], no = [], unsure = [] }) {
  const classify = await classifier({
    tools: { loose: { rules: [{ when, lane: "allow" }] }, tight: { rules: [{ when, lane: "deny" }] } },
  });
  for (const [cases, lanes] of [
    [yes, "allow deny"],
    [no, "confirm confirm"],
    [unsure, "confirm deny"],
  ]) {
    for (const args of cases)
      assert.equal(
        ["loose", "tight"].map((tool) => classify({ tool, args }).lane).join(" "),
        lanes,
        JSON.stringify(args),
      );
  }
}

function checkCondition(condition, cases) {
  return checkRule(
    { x: condition },
    Object.fromEntries(Object.entries(cases).map(([name, values]) => [name, values.map((x) => ({ x }))])),
  );
}

test("every answer names the rule that decided", async () => {
  const classify = await classifier(policy);
  const refund = (amount, currency) => classify({ tool: "refund", args: { amount, currency, order: "A1" } });
  assert.deepEqual(refund(5, "EUR"), {
    lane: "allow",
    rule: "tools.refund.rules[0]",
    reason: "policy tools.refund.rules[0] allows this",
  });
  assert.deepEqual(refund(5, "XXX"), { lane: "deny", rule: "tools.refund.rules[1]", reason: "unsupported currency" });
  assert.deepEqual(refund(21, "EUR"), {
    lane: "confirm",
    rule: "tools.refund",
    reason: "policy tools.refund requires approval",
  });
  assert.equal(classify({ tool: "other" }).rule, "unknown");
});

test("an exact name beats a glob, and the strictest glob wins", async () => {
  const classify = await classifier({
    unknown: "confirm",
    tools: { "get_*": "read", "*_secret?": "deny", get_secrets: "allow" },
  });
  const lanes = ["get_user", "get_secretz", "get_secrets", "forget_user"].map((tool) => classify({ tool }).lane);
  assert.deepEqual(lanes, ["read", "deny", "allow", "confirm"]);
});

test("equals and oneOf", async () => {
  await checkCondition({ equals: true }, { yes: [true], no: [false], unsure: ["true", 1, null, {}, undefined] });
  await checkCondition({ oneOf: ["EUR", 5] }, { yes: ["EUR", 5], no: ["eur", 6], unsure: [true, "5", "005"] });
  await checkCondition(
    { not: { equals: "admin" } },
    { yes: ["ana"], no: ["admin"], unsure: [7, { role: "admin" }, [["admin"]], undefined] },
  );
});

test("min, max, glob and length", async () => {
  await checkCondition({ min: 1, max: 20 }, { yes: [1, 20], no: [0.99, 20.01, -5], unsure: ["5", null] });
  await checkCondition(
    { glob: ["inv-????", "*.md"] },
    { yes: ["inv-00é1", "a\nb.md"], no: ["inv-1", "a.md\n", "a.mdx"], unsure: [1] },
  );
  await checkCondition(
    { length: { min: 1, max: 2 } },
    { yes: ["🙂🙂", ["long item"]], no: ["", "abc", [], [1, 2, 3]], unsure: [12, [{ to: "bo" }]] },
  );
});

test("a glob cannot be left or entered by another spelling of a path", async () => {
  await checkCondition(
    { glob: ["docs/*", "https://a.test/docs/*", "**/.env"] },
    {
      yes: ["docs/a.md", "docs/a..b/..c", "https://a.test/docs/a", "a/.env"],
      no: ["src/a.ts", "../src/a.ts", "mydocs/a", "https://a.test/admin"],
      unsure: [
        "docs/../src/a.ts",
        "docs/..",
        "docs/a\\..\\..\\b",
        "docs/%2e%2e/a",
        "docs/..%252fa",
        "https://a.test/docs/../admin?x=/../docs/",
        "https://a.test/docs/..;/admin",
        "src/../docs/a",
        "./docs/a",
        "docs\\a",
        "/project/docs/a",
        "DOCS/a",
        ".env",
      ],
    },
  );
});

test("emailDomain", () =>
  checkCondition(
    { emailDomain: ["example.test", "*.corp.test", "bücher.test"] },
    {
      yes: [
        "a@example.test",
        "A.b+c@EXAMPLE.test",
        "Ana Silva <ana@example.test>",
        "a@eu.corp.test",
        "a@xn--bcher-kva.test",
      ],
      no: [
        "a@other.test",
        "a@example.test.other.test",
        "a@notexample.test",
        "a@sub.example.test",
        "a@corp.test",
        "a@exаmple.test",
      ],
      unsure: [
        "a@example.test, b@other.test",
        "b@other.test,a@example.test",
        "b@other.test a@example.test",
        "b@other.test <a@example.test>",
        "b, Ana <a@example.test>",
        '"b@other.test"@example.test',
        "b%other.test@example.test",
        "a@example.test\nBcc: b@other.test",
        "=?utf-8?q?b=40other.test=2c?=@example.test",
        "a@ｅxample.test",
        "example.test",
      ],
    },
  ));

test("urlHost", () =>
  checkCondition(
    { urlHost: ["example.test", "api.test:8443"] },
    {
      yes: [
        "https://example.test/a?b#c",
        "HTTP://EXAMPLE.test.:81",
        "https://user@example.test",
        "https://api.test:8443/",
      ],
      no: [
        "https://example.test@other.test/",
        "https://example.test.other.test",
        "https://other.test/example.test",
        "https://other.test#@example.test",
        "https://api.test/",
      ],
      unsure: [
        "https://example.test\\@other.test/",
        "https://a@other.test@example.test/",
        "https://exam\tple.test",
        "https:example.test",
        "//example.test",
        "file://example.test/etc",
      ],
    },
  ));

test("pathUnder", async () => {
  await checkCondition(
    { pathUnder: "docs" },
    {
      yes: ["docs", "docs/a.md", "./docs//a/../b.md"],
      no: ["docs2/a", "docs/../src/a", "a/docs"],
      unsure: [
        "docs/../../etc",
        "/docs/a",
        "docs\\a",
        "docs/a\\..\\..\\b",
        "docs/%2e%2e/a",
        "Docs/a",
        "docs/.. /a",
        "~/docs",
        "docs/a\0",
        "",
      ],
    },
  );
  await checkCondition(
    { pathUnder: "/srv/docs/" },
    {
      yes: ["/srv/docs/a", "/../srv/docs"],
      no: ["/srv/docs/../../etc", "/srv"],
      unsure: ["srv/docs/a", "file:///srv/docs"],
    },
  );
  await checkCondition(
    { pathUnder: "C:\\work" },
    { yes: ["C:\\work\\a", "C:/work/a"], no: ["C:\\work\\..\\Windows", "D:\\work\\a"], unsure: ["c:\\WORK\\a"] },
  );
});

test("a list loosens if every item passes, and tightens if any does", () =>
  checkCondition(
    { max: 5 },
    {
      yes: [[1, 2]],
      no: [[], [6, 7]],
      unsure: [
        [1, 6],
        [1, "2"],
      ],
    },
  ));

test("a rule that loosens names every argument, at every depth", async () => {
  const line = { sku: "A" };
  await checkRule(
    { "order.to": { equals: "ana" }, "order.lines.sku": { glob: "A*" }, note: "any" },
    {
      yes: [
        { order: { to: "ana", lines: [line, line] }, note: { any: "thing" } },
        { order: { to: "ana", lines: line } },
      ],
      no: [{ order: { to: "bo", lines: [line] } }, { order: { to: "ana", lines: [] } }],
      unsure: [
        { order: { to: "ana", lines: [line] }, bcc: "bo" },
        { order: { to: "ana", lines: [line], cc: "bo" } },
        { order: { to: "ana", lines: [{ ...line, price: 0 }] } },
        { order: { to: "ana", lines: [line, { sku: "B" }] } },
        { "order.to": "ana", "order.lines.sku": "A" },
        { order: "ana" },
        [{ order: { to: "ana", lines: [line] } }],
      ],
    },
  );
  await checkRule({ "a\\.b": { equals: 1 } }, { yes: [{ "a.b": 1 }], unsure: [{ a: { b: 1 } }] });
});

test("a rule in the tool's own lane is an exception to a looser one", async () => {
  const rules = [
    { when: { to: "any" }, lane: "allow" },
    { when: { to: { equals: "boss" } }, lane: "confirm" },
  ];
  const classify = await classifier({ tools: { t: { lane: "confirm", rules } } });
  assert.deepEqual(
    ["ana", ["ana", "boss"]].map((to) => classify({ tool: "t", args: { to } }).lane),
    ["allow", "confirm"],
  );
});

test("an exception holds for a value in doubt, and not for an absent one", async () => {
  for (const lane of ["confirm", "deny"]) {
    const rules = [
      { when: { path: "any" }, lane: "allow" },
      { when: { path: { pathUnder: "secrets" } }, lane: "confirm" },
    ];
    const classify = await classifier({ tools: { t: { lane, rules } } });
    assert.deepEqual(
      ["docs/a", undefined, null, "../project/secrets/a"].map((path) => classify({ tool: "t", args: { path } }).lane),
      ["allow", "allow", "allow", "confirm"],
    );
  }
});

test("a mistake in a policy is an error that names its path", async () => {
  const rule = (when, rest) => ({ tools: { t: { rules: [{ when, lane: "allow", ...rest }] } } });
  const http = (options) => ({ tools: { t: { inspect: "http", ...options } } });
  const cycle = {};
  cycle.tools = cycle;
  for (const [bad, message] of [
    [{ tool: {} }, "policy.tool: unknown field"],
    [{ unknown: "read" }, "policy.unknown: unknown variant `read`"],
    [{ tools: { t: "confrim" } }, "policy.tools.t: unknown variant `confrim`"],
    [{ tools: { t: undefined } }, "policy.tools.t: invalid type"],
    [{ tools: { t: { lanes: "read" } } }, "policy.tools.t.lanes: unknown field"],
    [{ tools: { t: { inspect: undefined, lane: "read" } } }, "policy.tools.t.inspect"],
    [{ tools: { t: { approvalSeconds: 0 } } }, "policy.tools.t.approvalSeconds"],
    [{ tools: { "t*": { definition: "0" } } }, 'policy.tools["t*"]: a pattern cannot have a definition'],
    [{ tools: { t: { hosts: ["a.test"] } } }, "policy.tools.t.hosts: needs inspect"],
    [{ limits: { depth: 1e6 } }, "policy.limits"],
    [rule({ a: { maxx: 1 } }), "policy.tools.t.rules[0].when.a.maxx: unknown field"],
    [rule({ a: { not: { one_of: [1] } } }), "policy.tools.t.rules[0].when.a.not.one_of: unknown field"],
    [rule({ a: { min: 1, max: undefined } }), "policy.tools.t.rules[0].when.a.max"],
    [rule({ a: { max: Number.NaN } }), "policy.tools.t.rules[0].when.a.max"],
    [rule({ a: { max: "20" } }), "policy.tools.t.rules[0].when.a.max"],
    [rule({ a: { glob: /x/ } }), "policy.tools.t.rules[0].when.a.glob"],
    [rule({ a: { min: 2, max: 1 } }), "policy.tools.t.rules[0].when.a: min is above max"],
    [rule({ a: {} }), "policy.tools.t.rules[0].when.a: the condition is empty"],
    [rule({ a: { length: {} } }), "policy.tools.t.rules[0].when.a: length needs min or max"],
    [rule({ a: "EUR" }), "policy.tools.t.rules[0].when.a: unknown variant `EUR`"],
    [rule({ "a[0]": "any" }), 'policy.tools.t.rules[0].when["a[0]"]'],
    [rule({ a: { emailDomain: "@example.test" } }), "policy.tools.t.rules[0].when.a.emailDomain"],
    [rule({ a: "any" }, { lane: "deny", repeatable: true }), "policy.tools.t.rules[0]: maxPerHour and repeatable"],
    [http({ hosts: undefined }), "policy.tools.t.hosts"],
    [http({ hosts: ["https://example.test"] }), "policy.tools.t.hosts"],
    [
      http({ endpoints: [{ url: "https://example.test/", lane: "read" }] }),
      "policy.tools.t.endpoints[0]: an endpoint in the read",
    ],
    [http({ endpoints: [{ url: "/search", lane: "deny" }] }), "policy.tools.t.endpoints[0].url"],
    [cycle, "policy.tools.tools"],
  ]) {
    await assert.rejects(setUp({ policy: bad }), (error) => {
      assert.equal(error.code, "invalid_policy");
      assert.ok(error.message.startsWith(message), error.message);
      return true;
    });
  }
});

test("the JSON Schema refuses misspelt keys too", () => {
  assert.equal(validate({ tools: { t: { rules: [{ when: { a: { maxx: 1 } }, lane: "allow" }] } } }), false);
  assert.equal(validate({ approvalSeconds: 0.5 }), true);
});
