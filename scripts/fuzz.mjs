// `npm run fuzz -- [SECONDS [TARGET...]]`. A finding is saved under `fuzz/artifacts/`.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./shell.mjs";
import { ensureCargoTool, ensureRust } from "./toolchain.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const cases = (name, field) =>
  read(`pkg-tests/inspectors/cases/${name}.jsonl`)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)[field]);
const vectors = JSON.parse(read("vectors/format-1.json"));
const table = "src/inspect/shell/commands";
const when = {
  a: { min: 1, not: { oneOf: [2] } },
  "b.c": { glob: "x*", length: { max: 3 } },
  d: { emailDomain: "a.test" },
  e: { urlHost: "*.a.test:1" },
  f: { pathUnder: "/a" },
};

const SEEDS = {
  json: [
    ...vectors.canonical.map(({ json }) => json),
    '{"to":"Ana <a@аpple.test>","text":"[a.test](https://b.test) <a href=\\"//xn--a.test\\">c.test</a>"}',
  ],
  token: vectors.tokens.map(({ token }) => token),
  audit: vectors.lines,
  policy: [
    `${JSON.stringify({
      tools: {
        t: {
          rules: [
            { when, lane: "allow" },
            { when, lane: "deny" },
          ],
          retype: "a",
        },
      },
    })}\n{"a":1,"b":[{"c":"x"}],"d":"A <a@a.test>","e":"http://b.a.test:1/","f":"/a/../b"}`,
    '{"tools":{"t*":{"inspect":"http","hosts":["a.test"],"endpoints":[{"url":"http://a.test/*?a=1","lane":"deny"}]}}}\n{"method":"GET","url":"http://a.test/"}',
    '{"tools":{"t":{"inspect":"shell","commands":{"a *":"read"},"protectedPaths":["~/a*"]}},"limits":{"depth":3}}\n{"command":"a b"}',
  ],
  shell: [
    ...cases("shell", "command"),
    ...readdirSync(join(root, table)).flatMap((name) => read(`${table}/${name}`).match(/(?<=^ {2}[+-] ).*/gm) ?? []),
  ],
  sql: cases("sql", "sql"),
  graphql: cases("graphql", "query"),
  http: [
    'POST\nhttps://a.test/q?query={a}\napplication/json\n[{"query":"mutation{a}","password":"x"}]',
    "PUT\nhttps://u:p@é.test:1/x/%2e./a;b?a=1&_method=GET#c\napplication/x-www-form-urlencoded\na=1&a=%FF",
    'POST\nhttp://[::1]/s\nmultipart/form-data; boundary=b\n--b\r\nContent-Disposition: form-data; name="a"; filename="b"\r\n\r\nc\r\n--b--',
  ],
};

const [seconds = "60", ...chosen] = process.argv.slice(2);
ensureRust();
ensureCargoTool("cargo-fuzz", "cargo-fuzz");
for (const target of chosen.length > 0
  ? chosen
  : readdirSync(join(root, "fuzz/targets")).map((name) => name.slice(0, -3))) {
  const corpus = join(root, "fuzz/corpus", target);
  mkdirSync(corpus, { recursive: true });
  for (const [index, seed] of (SEEDS[target] ?? []).entries()) writeFileSync(join(corpus, `seed-${index}`), seed);
  // The core has no unsafe code outside its wasm binding, so no sanitizer is needed, and with it no nightly Rust.
  run("cargo", [
    "fuzz",
    "run",
    "--sanitizer=none",
    target,
    "--",
    `-max_total_time=${seconds}`,
    "-timeout=2",
    "-rss_limit_mb=1024",
  ]);
}
