// Runs in a page or a worker: one agent on the origin's IndexedDB.

import { createGate } from "confirmgate";
import { storeChecks } from "confirmgate/conformance";
import { indexedDbStore } from "confirmgate/indexeddb";

const policy = { tools: { pay: "confirm", look: "read" }, approvalSeconds: 3600, maxPending: 10_000 };
const opening = createGate({ policy, store: indexedDbStore(), secret: "the secret that all of the tabs share" });
const effect = async (args) => (await fetch("/effect", { method: "POST", body: JSON.stringify(args) })).text();

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

const tasks = {
  check: (name) => storeChecks.find((check) => check.name === name).run(() => indexedDbStore(name)),
  async approve(calls) {
    const [gate, tokens] = [await opening, []];
    for (const [action, options] of calls) {
      const { id, digest } = (await gate.run(action, effect, options)).request;
      tokens.push((await gate.approve(id, { by: "lee", digest })).token);
    }
    return tokens;
  },
  async run(calls) {
    const [gate, results] = [await opening, []];
    for (const [action, options] of calls) {
      const { status, code, outcome } = await gate
        .run(action, effect, options)
        .catch(({ code, message }) => ({ code, outcome: message }));
      results.push([code ?? status, outcome].filter(Boolean).join(" "));
    }
    return results;
  },
  /** Starts a call that never gets to record its result. */
  hang: async ([action, options]) =>
    void (await opening).run(action, (args) => effect(args).then(() => new Promise(() => {})), options),
  verify: async () => (await opening).verifyAudit(),
  unknown: async () => all((await opening).unknown()),
};

globalThis.tasks = tasks;
if (!globalThis.document)
  globalThis.onmessage = async ({ data: [name, input] }) => postMessage(await tasks[name](input));
