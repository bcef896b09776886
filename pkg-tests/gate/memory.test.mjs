import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { newFile, secret } from "../support/gate.mjs";

const options = { cwd: import.meta.dirname, encoding: "utf8" };
const START = `import { createGate } from "confirmgate"; import { sqliteStore } from "confirmgate/sqlite";
  const policy = { tools: { send: "confirm", look: "read" } };
  const start = () => createGate({ policy, store: sqliteStore(process.argv[1]), secret: "${secret}", notify() {} });`;

test("a call of 16 MiB gives its memory back", () => {
  const script = `${START}
    const gate = await start();
    async function cycle(size) {
      const action = { tool: "send", args: { text: "word ".repeat(size / 5) } };
      const { id, digest } = (await gate.run(action, () => {})).request;
      await gate.review(id);
      await gate.run(action, () => {}, { token: (await gate.approve(id, { by: "lee", digest })).token });
      await gate.run({ ...action, tool: "look" }, () => {});
      gate.classify(action);
    }
    async function held() {
      await gate.checkpoint();
      for (let round = 0; round < 5; round++) await new Promise((resolve) => setTimeout(resolve, 20, gc()));
      const { heapUsed, external } = process.memoryUsage();
      return heapUsed + external;
    }
    await cycle(100);
    const before = await held();
    await cycle(16e6);
    console.log(await held() - before);
    await cycle(100);
    await gate.close();`;
  const grown = Number(
    execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script, newFile()], options),
  );
  assert.ok(grown < 8e6, `${grown} bytes`);
});

test("under a limit on addresses, the error says what to do, and that works", {
  skip: process.platform !== "linux",
}, () => {
  const script = `${START} await start().then(() => console.log("started"), ({ code, message }) => console.log(code, message));`;
  const limited = (...flags) =>
    spawnSync(
      "prlimit",
      ["--as=4000000000", process.execPath, ...flags, "--input-type=module", "-e", script, newFile()],
      options,
    ).stdout;
  assert.match(limited(), /^core_failed .*ulimit -v.*--disable-wasm-trap-handler/);
  assert.equal(limited("--disable-wasm-trap-handler"), "started\n");
});
