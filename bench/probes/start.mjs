// Milliseconds from before the import to the first decision.

const start = performance.now();
let allowed;
if (process.argv[2] === "cedar") {
  const { isAuthorized } = await import("@cedar-policy/cedar-wasm/nodejs");
  const entity = { type: "Agent", id: "agent" };
  const policies = { staticPolicies: "permit(principal, action, resource) when { context.amount <= 20 };" };
  const call = {
    principal: entity,
    action: { type: "Action", id: "refund" },
    resource: entity,
    context: { amount: 5 },
  };
  allowed = isAuthorized({ ...call, policies, entities: [] }).response.decision === "allow";
} else {
  const { createGate, memoryStore } = await import("confirmgate");
  const refund = { lane: "confirm", rules: [{ when: { amount: { max: 20 } }, lane: "allow" }] };
  const gate = await createGate({ policy: { tools: { refund } }, store: memoryStore() });
  allowed = gate.classify({ tool: "refund", args: { amount: 5 } }).lane === "allow";
}
const elapsed = performance.now() - start;
if (!allowed) throw new Error("wrong decision");
console.log(elapsed);
