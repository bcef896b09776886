// The approver's side, on a large SQLite store and on large arguments.

import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createGate, memoryStore } from "confirmgate";
import { inboxHandler } from "confirmgate/review";
import { sqliteStore } from "confirmgate/sqlite";
import { email } from "./inputs.mjs";
import { median, probe, report, round } from "./measure.mjs";

const [PENDING, ENTRIES] = [10_000, 1_000_000];
const policy = { tools: { act: "confirm", look: "read" } };
const cli = fileURLToPath(new URL("bin.cjs", import.meta.resolve("confirmgate")));

async function time(what, work, rounds = 9) {
  const times = [];
  for (let n = 0; n < rounds; n++) {
    const start = performance.now();
    await work(n);
    times.push(performance.now() - start);
  }
  report(what, `${round(median(times))} ms${rounds > 1 ? `; the first ${round(times[0])} ms` : ""}`);
}

async function onLargeStore() {
  const folder = mkdtempSync(join(tmpdir(), "confirmgate-bench-"));
  const [file, secret] = [join(folder, "gate.db"), randomBytes(32).toString("hex")];
  const gate = await createGate({ policy, store: sqliteStore(file), secret });
  const [held, look] = [[], () => gate.run({ tool: "look" }, () => {})];
  for (let n = 0; n < (ENTRIES - PENDING) / 2; n++) await look();
  for (let n = 0; n < PENDING; n++)
    held.push((await gate.run({ tool: "act", args: email(n) }, () => {}, { scope: `chat-${n % 1000}` })).request);

  const handler = inboxHandler(gate, { url: "http://localhost/", authenticate: () => "lee" });
  const get = async (path) => (await handler(new Request(`http://localhost/api/${path}`))).json();
  await time("inbox: the list", () => get("queue"));
  await time("inbox: a page not seen before", (n) => get(`queue?offset=${9900 - 50 * n}`));
  await time("inbox: a review", (n) => get(`review?id=${held[n].id}`));
  await time("inbox: the newest entries", () => get("audit?text="));
  await time(
    "inbox: a word that is nowhere",
    async () => {
      for (let page = await get("audit?text=nowhere"); page.cursor; )
        page = await get(`audit?text=nowhere&cursor=${page.cursor}`);
    },
    3,
  );
  const command = (...args) => {
    const output = openSync(join(folder, "output"), "w");
    const env = { CONFIRMGATE_SECRET: secret };
    execFileSync(process.execPath, [cli, "--store", file, ...args], { env, stdio: ["ignore", output, "inherit"] });
    closeSync(output);
  };
  await time("confirmgate show", () => command("show", held[0].id), 5);
  await time("confirmgate pending", () => command("pending"), 3);
  await time("confirmgate audit export", () => command("audit", "export"), 1);
  await time("confirmgate audit verify", () => command("audit", "verify"), 1);
  const [tenth, all] = probe("verify", file, secret);
  report("verifying: peak memory", `${round(tenth)} MB after a tenth, ${round(all)} MB after all`);
  await gate.close();
  rmSync(folder, { recursive: true });
}

const repeat = (piece) => (bytes) => ({ text: piece.repeat(bytes / Buffer.byteLength(piece)) });
const counting = (piece) => (bytes) => Array.from({ length: bytes / piece(1e5).length }, (_, n) => piece(n));
const LARGE = {
  prose: repeat("Grüße, see you on Monday. "),
  "hidden characters": repeat("a\u200b"),
  "unclosed markup": repeat('<a href="[x]( <'),
  "distinct links": (bytes) => counting((n) => `[a${n}.test](https://b${n}.test) `)(bytes).join(""),
  "one long word": repeat("a.b-c@"),
  "small objects": (bytes) => counting((n) => `{"n":${n}},`)(bytes).map((_, n) => ({ n })),
};

async function onLargeArguments() {
  const gate = await createGate({ policy, store: memoryStore() });
  for (const [name, make] of Object.entries(LARGE)) {
    const times = [];
    for (const bytes of [1e5, 1e6, 1e7]) {
      const { request } = await gate.run({ tool: "act", args: make(bytes) }, () => {});
      const start = performance.now();
      await gate.review(request.id);
      times.push(performance.now() - start);
    }
    report(`review: ${name}`, `${round(times[1])} ms for 1 MB, ${round(times[2])} ms for 10 MB`);
  }
}

async function withSignatures() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const approvers = { lee: `ed25519:${publicKey.export({ format: "jwk" }).x}` };
  const gate = await createGate({ policy: { ...policy, approvers }, store: memoryStore() });
  const cycle = async (n) => {
    const action = { tool: "act", args: email(n) };
    const { id, digest } = (await gate.run(action, () => {})).request;
    const { token } = await gate.approve(id, { by: "lee", digest, sign: (message) => sign(null, message, privateKey) });
    await gate.run(action, () => {}, { token });
  };
  await time("a cycle with an Ed25519 approver", cycle, 501);
}

export default async function () {
  await withSignatures();
  await onLargeArguments();
  await onLargeStore();
}
