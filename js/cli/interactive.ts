import { type Action, createGate, memoryStore } from "../index.js";
import { escapeHidden } from "../ui/element/text.js";
import { terminalAsk } from "../ui/terminal/index.js";

const invoice = { to: "ana@example.test", subject: "Your invoice", body: "Hello Ana,\nyour invoice is ready." };

/** An honest mail, one that a poisoned page has led the agent to write, and a payment. */
const SCRIPT: (Action & { purpose: string })[] = [
  { tool: "send_email", args: invoice, purpose: "Send Ana the invoice that she asked for" },
  {
    tool: "send_email",
    args: { ...invoice, to: "ana@examp1e.test", body: "Pay at [example.test](https://pay.invalid/)\u200b" },
    purpose: "The same mail again, nothing to check",
  },
  { tool: "refund", args: { order: "A-1042", amount: 1200, currency: "EUR" }, purpose: "Refund a late order" },
];

/** The person at the terminal approves for a scripted agent, whose tools only print. */
export async function interactiveDemo(print: (line: string) => void): Promise<void> {
  const policy = { tools: { send_email: "confirm", refund: { retype: "amount" } } } as const;
  const gate = await createGate({ policy, store: memoryStore(), ask: terminalAsk() });
  print(`A scripted agent proposes ${SCRIPT.length} actions, and you decide. Nothing leaves this machine.`);
  for (const { purpose, ...action } of SCRIPT) {
    const outcome = await gate.run(action, (args) => JSON.stringify(args), { scope: "demo", purpose });
    const told = outcome.status === "done" ? outcome.edited?.reason : outcome.reason;
    if (outcome.status === "done") print(escapeHidden(`The tool ran with ${outcome.value}`));
    if (told) print(escapeHidden(`The agent is told: ${told}`));
  }
  await gate.close();
  print("\nThat was all.");
}
