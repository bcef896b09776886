import canonicalize from "canonicalize";
import { createGate, memoryStore } from "confirmgate";
import { baselineGate } from "./baseline-gate.mjs";
import { asciiText, email, mixedText, nested, numbers, wide } from "./inputs.mjs";
import { race, reportRatio } from "./measure.mjs";

const tools = { act: "confirm" };

export async function cycle(gate, args, options) {
  const action = { tool: "act", args };
  const { request } = await gate.run(action, (ran) => ran, options);
  const { token } = await gate.approve(request.id, { by: "lee", digest: request.digest });
  const { status } = await gate.run(action, (ran) => ran, options ?? { token });
  if (status !== "done") throw new Error(`the cycle ended as ${status}`);
}

export const cycles = (gate) => async (inputs) => {
  for (const args of inputs) await cycle(gate, args);
};

export default async function () {
  const contestants = [
    async () => cycles(await createGate({ policy: { tools }, store: memoryStore() })),
    () => cycles(baselineGate(canonicalize, tools)),
  ];
  for (const [name, input, perRound, target] of [
    ["150 B", email, 20_000, 1.2],
    ["1 KB nested", nested(1000), 5000, 1.5],
    ["64 KB nested", nested(64_000), 100, 2],
    ["1 MB string, mixed", mixedText(1e6), 20, 2],
    ["1 MB string, ASCII", asciiText(1e6), 20, 2],
    ["5,000 keys", wide, 40],
    ["5,000 doubles", numbers, 100],
  ]) {
    reportRatio(`cycle, ${name}`, await race(contestants, input, perRound), "baseline", target);
  }
}
