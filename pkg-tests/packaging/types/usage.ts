// Compiled, never run.

import { createGate, GateError, memoryStore, type Policy } from "confirmgate";
import { sandboxedShell } from "confirmgate/sandbox";
import { sqliteStore } from "confirmgate/sqlite";
import * as v from "valibot";
import { z } from "zod";

const policy = {
  tools: { a: "read", b: { lane: "confirm", rules: [{ when: { n: { oneOf: [1, 2] }, m: "any" }, lane: "allow" }] } },
} as const satisfies Policy;

const gate = await createGate({ policy, store: sqliteStore("gate.db"), secret: undefined, ask: async () => {} });
// @ts-expect-error a misspelt lane
await createGate({ policy: { tools: { a: "confrim" } }, store: memoryStore() });
// @ts-expect-error a misspelt key
await createGate({ policy: { tools: { a: { lanes: "read" } } }, store: memoryStore() });
// @ts-expect-error no store
await createGate({ policy });

const plain = gate.wrap("a", async (args: { to: string }) => args.to.length);
(await plain({ to: "ana" }, { scope: "chat" })) satisfies number;
// @ts-expect-error the argument's type is kept
await plain({ to: 1 });
(await gate.wrap("a", () => "none")()) satisfies string;

const withZod = gate.wrap("a", ({ copies }) => copies.toFixed(), {
  schema: z.object({ copies: z.number().default(1) }),
});
(await withZod({})) satisfies string;
// @ts-expect-error the schema's input type is kept
await withZod({ copies: "1" });
(await gate.wrap("a", ({ to }) => to, { schema: v.object({ to: v.string() }) })({ to: "ana" })) satisfies string;

const outcome = await gate.run({ tool: "a", args: { n: 1 } }, async ({ n }) => n + 1);
if (outcome.status === "done") outcome.value satisfies number;
if (outcome.status === "pending") {
  const { token } = await gate.approve(outcome.request.id, { by: "lee", digest: outcome.request.digest });
  await gate.run({ tool: "a" }, () => {}, { token });
}

gate.fetch satisfies typeof fetch;
new GateError("closed", "").outcome?.status satisfies "pending" | "blocked" | "dry_run" | undefined;

const shell = sandboxedShell(
  await createGate({
    policy: { tools: { run_command: { inspect: "shell", commands: { "npm test": "allow" } } } },
    store: memoryStore(),
  }),
);
(await shell({ command: ["ls"] })).stdout satisfies string;
