import { setFlagsFromString } from "node:v8";
import { preparsePolicySet, statefulIsAuthorized } from "@cedar-policy/cedar-wasm/nodejs";
import { createGate, memoryStore } from "confirmgate";
import { race, reportRatio } from "./measure.mjs";

// Node 20 aborts if it deoptimizes an inlined call into wasm that returns one reference, as Cedar's does.
setFlagsFromString("--no-turbo-inline-js-wasm-calls");

const NAMES = Array.from({ length: 20 }, (_, index) => `tool_${index}`);

// Both sides allow an amount up to the tool's own limit, in one of two currencies.
const rules = (index) => [
  { when: { amount: { min: 1, max: 20 + index }, currency: { oneOf: ["EUR", "USD"] }, order: "any" }, lane: "allow" },
];
const permit = (name, index) => `permit(principal, action == Action::"${name}", resource) when {
  context.amount >= 1 && context.amount <= ${20 + index} && ["EUR", "USD"].contains(context.currency) };`;

export const refund = (n) => ({
  tool: NAMES[n % 20],
  args: { amount: n % 47, currency: ["EUR", "USD", "CHF"][n % 3], order: `Bestellung-ü-${n}` },
});

export function cedar() {
  preparsePolicySet("tools", { staticPolicies: NAMES.map(permit).join("\n") });
  const [principal, resource] = [
    { type: "Agent", id: "agent" },
    { type: "Tool", id: "tool" },
  ];
  return ({ tool, args }) => {
    const call = { principal, action: { type: "Action", id: tool }, resource, context: args, entities: [] };
    return statefulIsAuthorized({ ...call, preparsedPolicySetId: "tools" }).response.decision === "allow";
  };
}

export const each = (decide) => () => (inputs) => {
  for (const input of inputs) decide(input);
};

export default async function () {
  const tools = Object.fromEntries(NAMES.map((name, index) => [name, { lane: "confirm", rules: rules(index) }]));
  const gate = await createGate({ policy: { tools }, store: memoryStore() });
  const [ours, theirs] = [(action) => gate.classify(action).lane === "allow", cedar()];
  for (let n = 0; n < 3000; n++) {
    if (ours(refund(n)) !== theirs(refund(n))) throw new Error("the two policies disagree");
  }
  reportRatio("classify, 20 tools with rules", await race([each(ours), each(theirs)], refund, 5000), "Cedar", 20);
}
