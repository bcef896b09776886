// One process of a fleet. Its parent sends it a task, and its effects go to a real receiver.

import { once } from "node:events";
import { createGate } from "confirmgate";
import { openHome } from "confirmgate/home";

process.send("ready");
const [{ url, policy, receiver, calls, crash }] = await once(process, "message");
const { store, secret } = await openHome({ store: url });

let commits = 0;
/** Dies at the step that the task names, after a moment in which a server may get on with what was sent. */
function step(name) {
  if (`${commits} ${name}` !== crash?.step) return;
  for (const end = performance.now() + crash.delay; performance.now() < end; );
  process.kill(process.pid, "SIGKILL");
}

async function commit(change) {
  step("commit begun");
  const committing = store.commit(change);
  await new Promise(setImmediate);
  step("commit sent");
  const stored = await committing;
  if (stored === "stored" && change.audit) step("commit answered");
  if (stored === "stored" && change.audit) commits++;
  return stored;
}

async function effect(args) {
  step("before the effect");
  await (await fetch(receiver, { method: "POST", body: JSON.stringify(args) })).text();
  step("after the effect");
}

const gate = await createGate({ policy, secret, store: crash ? { ...store, commit } : store });
for (const [action, options] of calls) {
  const { request } = await gate.run(action, effect, options);
  if (!request) continue;
  await gate.approve(request.id, { by: "lee", digest: request.digest });
  await gate.run(action, effect, options);
}
await gate.close();
process.disconnect();
