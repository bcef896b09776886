// Runs on any JavaScript host. Gives microseconds for a decision, and for a cycle beside the same on 1 KB.

import { createGate, memoryStore } from "confirmgate";
import { email, nested } from "./inputs.mjs";
import { race } from "./race.mjs";

const policy = { tools: { act: { rules: [{ when: { to: { emailDomain: "other.test" } }, lane: "deny" }] } } };
const timing = (work) => async () => {
  const gate = await createGate({ policy, store: memoryStore() });
  return (inputs) =>
    work(
      gate,
      inputs.map((args) => ({ tool: "act", args })),
    );
};

const decisions = timing((gate, actions) => actions.map(gate.classify));
const cycles = timing(async (gate, actions) => {
  for (const action of actions) {
    const { request } = await gate.run(action, (ran) => ran);
    const { token } = await gate.approve(request.id, { by: "lee", digest: request.digest });
    if ((await gate.run(action, (ran) => ran, { token })).status !== "done") throw new Error("the cycle failed");
  }
});

export async function measure() {
  return JSON.stringify([
    ...(await race([decisions, cycles], email, 10_000, 5)),
    ...(await race([cycles], nested(1000), 3000, 5)),
  ]);
}
