// Another process on the same SQLite file: `agent.mjs TASK` with the task as JSON.

import { createGate } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";

const { file, secret, policy, calls = [], approve } = JSON.parse(process.argv[2]);
const gate = await createGate({ policy, secret, store: sqliteStore(file) });

for (const [action, options] of calls) await gate.run(action, () => {}, options);
if (approve) for await (const { id, digest } of gate.pending()) await gate.approve(id, { by: "kim", digest });
