// A support agent that looks orders up in SQL, sends mail, and refunds with two approvers above a limit.
// It is restarted while a refund waits, and still pays once.

import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { createGate } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";

const [folder, secret] = [mkdtempSync(join(tmpdir(), "support-")), randomBytes(32)];
const shop = new Database(":memory:").exec("CREATE TABLE orders (id, total); INSERT INTO orders VALUES ('A1', 900)");
// In real use each private key is with its owner, as a passkey or a key file.
const keys = { lee: generateKeyPairSync("ed25519"), kim: generateKeyPairSync("ed25519") };
const publicKey = (name) => `ed25519:${keys[name].publicKey.export({ format: "jwk" }).x}`;

const policy = {
  approvers: { lee: publicKey("lee"), kim: publicKey("kim") },
  tools: {
    query: { inspect: "sql", dialect: "sqlite" },
    send_mail: { rules: [{ when: { to: { emailDomain: "example.test" }, text: "any" }, lane: "allow" }] },
    refund: { rules: [{ when: { amount: { min: 500 } }, lane: "confirm", quorum: 2 }] },
  },
};
const tools = {
  query: ({ sql }) => JSON.stringify(shop.prepare(sql).all()),
  send_mail: ({ to }) => `Sent to ${to}`,
  refund: ({ amount }) => `Refunded ${amount}`,
};

const start = () => createGate({ policy, secret, store: sqliteStore(join(folder, "gate.db")) });
let gate = await start();

/** What the model reads. */
async function call(callId, tool, args) {
  const outcome = await gate.run({ tool, args }, tools[tool], { scope: "ticket-7", callId });
  return outcome.status === "done" ? outcome.value : outcome.reason;
}

async function approveAs(by) {
  for await (const { id, digest } of gate.pending())
    await gate.approve(id, { by, digest, sign: (message) => sign(null, message, keys[by].privateKey) });
}

const refund = () => call("2", "refund", { order: "A1", amount: 900 });
console.log(await call("1", "query", { sql: "SELECT total FROM orders WHERE id = 'A1'" })); // prints: [{"total":900}]
console.log(await refund()); // prints: Not run yet
await approveAs("lee");

await gate.close();
gate = await start();

console.log(await refund()); // prints: Not run yet
await approveAs("kim");
console.log(await refund()); // prints: Refunded 900
console.log(await refund()); // prints: Not run again
console.log(await call("3", "send_mail", { to: "ana@example.test", text: "Refunded." })); // prints: Sent to ana@example.test
console.log(await gate.verifyAudit()); // prints: { ok: true

await gate.close();
rmSync(folder, { recursive: true });
