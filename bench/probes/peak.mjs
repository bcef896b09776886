// How far one cycle raises the peak resident memory, as a multiple of its payload. Linux only.

import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createGate, memoryStore } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";
import { cycle } from "../cycle.mjs";
import { mixedText, nested } from "../inputs.mjs";

const [store, shape] = process.argv.slice(2);
const input = { mixedText, nested }[shape];
const folder = mkdtempSync(join(tmpdir(), "confirmgate-bench-"));
const gate = await createGate({
  policy: { tools: { act: "confirm" } },
  store: store === "SQLite" ? sqliteStore(join(folder, "gate.db")) : memoryStore(),
  secret: randomBytes(32),
});
await cycle(gate, input(10_000)(0));
const args = input(10e6)(1);
const payload = Buffer.byteLength(JSON.stringify(args));

// Pages that making the input left behind would hide some of the rise.
for (let pass = 0; pass < 3; pass++) {
  globalThis.gc();
  await sleep(100);
}
const bytes = (name) => 1024 * new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync("/proc/self/status", "utf8"))[1];
writeFileSync("/proc/self/clear_refs", "5");
const before = bytes("VmRSS");
await cycle(gate, args);
console.log((bytes("VmHWM") - before) / payload);
await gate.close();
rmSync(folder, { recursive: true });
