// Megabytes held (heap, buffers and wasm) before and after a million cycles, ten seconds apart.

import { createGate, memoryStore } from "confirmgate";
import { cycle } from "../cycle.mjs";
import { email } from "../inputs.mjs";

const CYCLES_A_DAY = 8640;
let now = Date.now();
const gate = await createGate({ policy: { tools: { act: "confirm" } }, store: memoryStore(), clock: () => now });

async function heldAfter(days) {
  for (let n = 0; n < days * CYCLES_A_DAY; n++) {
    now += 10_000;
    await cycle(gate, email(n), n % 2 ? { scope: `job ${now}`, callId: "1" } : undefined);
  }
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 1e6;
}

console.log(JSON.stringify([await heldAfter(3), await heldAfter(116)]));
