// Another process on the same SQLite file: `agent.mjs TASK` with the task as JSON.

import { createGate } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";

const { file, secret, policy, calls = [], url, die, approve } = JSON.parse(process.argv[2]);
const gate = await createGate({ policy, secret, store: sqliteStore(file) });

async function effect(args) {
  if (url) await (await fetch(url, { method: "POST", body: JSON.stringify(args) })).text();
  if (die) process.kill(process.pid, "SIGKILL");
}

for (const [action, options] of calls) await gate.run(action, effect, options);
if (approve) for await (const { id, digest } of gate.pending()) await gate.approve(id, { by: "kim", digest });
