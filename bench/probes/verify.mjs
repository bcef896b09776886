// Peak memory in MB while the audit streams through the verifier: after a tenth of it, and at the end.

import { createGate } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";

const store = sqliteStore(process.argv[2]);
const gate = await createGate({ policy: {}, store, secret: process.argv[3] });
const peaks = [];
const note = () => peaks.push(process.memoryUsage.rss() / 1e6);

async function* entries() {
  let count = 0;
  for await (const entry of store.entries()) {
    if (++count % 5000 === 0) note();
    yield entry;
  }
}

if (!(await gate.verifyAudit(entries())).ok) throw new Error("the audit does not verify");
console.log(JSON.stringify([Math.max(...peaks.slice(0, peaks.length / 10)), Math.max(...peaks)]));
