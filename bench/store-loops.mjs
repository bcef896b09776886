// What is timed on each store, in Node and in a browser.

import { email } from "./inputs.mjs";
import { race } from "./race.mjs";

export const policy = { tools: { act: "confirm", look: "read" } };

const inTurn = (call) => () => async (inputs) => {
  for (const input of inputs) await call(input);
};

export async function cycle(gate, args, options) {
  const action = { tool: "act", args };
  const { id, digest } = (await gate.run(action, () => {}, options)).request;
  const { token } = await gate.approve(id, { by: "lee", digest });
  const { status } = await gate.run(action, () => {}, options ?? { token });
  if (status !== "done") throw new Error(`the cycle ended as ${status}`);
}

export async function timeStore(gate, write) {
  const writes = (count) =>
    inTurn(async (args) => {
      for (let n = 0; n < count; n++) await write(JSON.stringify(args));
    });
  let calls = 0;
  const scoped = (args) => cycle(gate, args, { scope: `chat ${calls >> 3}`, callId: `${calls++}` });
  return {
    "a read": await race([inTurn((args) => gate.run({ tool: "look", args }, () => {})), writes(1)], email, 400, 15),
    "a cycle": await race([inTurn((args) => cycle(gate, args)), writes(4)], email, 100, 15),
    "a cycle in a scope": await race([inTurn(scoped), writes(4)], email, 100, 15),
  };
}
