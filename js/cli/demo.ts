import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { type ApprovalRequest, createGate, type Gate, GateError, type Outcome } from "../index.js";
import { sqliteStore } from "../stores/sqlite/index.js";

type Print = (line: string) => void;
type Result = { status: "done" } | Exclude<Outcome, { status: "done" }>;

const FORM_BODY = "name=Ana&message=Please+call+me";
const EXPECTED_REQUESTS = ["GET /contact", `POST /contact ${FORM_BODY}`, 'POST /hooks/deploy {"version":"1.4.2"}'];

async function attempt(call: Promise<unknown>): Promise<Result> {
  try {
    await call;
    return { status: "done" };
  } catch (error) {
    if (error instanceof GateError && error.outcome) return error.outcome;
    throw error;
  }
}

/** Plays the agent and the approver. Says whether every step ended as it must. */
async function play(gate: Gate, origin: string, skipTime: (ms: number) => void, print: Print): Promise<boolean> {
  let held = true;
  function check(what: string, expected: string, actual: string): void {
    held &&= actual === expected;
    print(`  ${actual === expected ? "ok  " : "FAIL"} ${what.padEnd(48)} ${actual}`);
  }
  async function step(what: string, expected: string, call: Promise<unknown>): Promise<Result> {
    const result = await attempt(call);
    check(what, expected, result.status === "blocked" ? `blocked: ${result.code}` : result.status);
    return result;
  }
  async function approve(result: Result): Promise<string | undefined> {
    const { id, digest } = (result as { request: ApprovalRequest }).request;
    return (await gate.approve(id, { by: "demo approver", digest })).token;
  }
  const form = { method: "POST", body: new URLSearchParams({ name: "Ana", message: "Please call me" }) };
  const post = (options = {}) => gate.fetch(`${origin}/contact`, form, options);
  const webhook = gate.wrap("webhook", (args: { version: string }) =>
    fetch(`${origin}/hooks/deploy`, { method: "POST", body: JSON.stringify(args) }),
  );

  await step("a page read passes", "done", gate.fetch(`${origin}/contact`));
  const formRequest = await step("a form post is held", "pending", post());
  const dryRun = await step("a dry run sends nothing", "dry_run", post({ dryRun: true }));
  check(
    "and shows the exact body",
    FORM_BODY,
    dryRun.status === "dry_run" ? (dryRun.args as { body: string }).body : "",
  );
  const token = await approve(formRequest);
  await step("once approved, the post goes out", "done", post({ token }));
  await step("a replay is blocked", "blocked: already_used", post({ token }));
  const release = { version: "1.4.2" };
  await step("the form's token does not unlock a webhook", "blocked: action_mismatch", webhook(release, { token }));
  const webhookToken = await approve(await step("the webhook is held", "pending", webhook(release)));
  await step("its own token unlocks it", "done", webhook(release, { token: webhookToken }));
  const lateToken = await approve(await step("another webhook is held", "pending", webhook({ version: "1.4.3" })));
  skipTime(61_000);
  await step(
    "with the clock 61 s on, its token is blocked",
    "blocked: expired",
    webhook({ version: "1.4.3" }, { token: lateToken }),
  );
  return held;
}

async function printAudit(gate: Gate, print: Print): Promise<boolean> {
  for await (const { seq, event, tool = "", request = "", code, outcome, by, reason } of gate.audit()) {
    const detail = code ?? outcome ?? (by ? `by ${by}` : reason);
    print(`  ${String(seq).padStart(2)}  ${event.padEnd(10)}${tool.padEnd(9)}${request.slice(-8).padEnd(10)}${detail}`);
  }
  const report = await gate.verifyAudit();
  print(report.ok ? `  The chain of ${report.entries} entries verifies.` : `  FAIL ${report.problem}`);
  return report.ok;
}

export async function demo(print: Print): Promise<boolean> {
  const received: string[] = [];
  const server = createServer(async (request, response) => {
    received.push(`${request.method} ${request.url} ${await text(request)}`.trim());
    response.end("ok");
  });
  const folder = await mkdtemp(join(tmpdir(), "confirmgate-demo-"));
  let gate: Gate | undefined;
  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    let skipped = 0;
    gate = await createGate({
      policy: { tools: { fetch: { inspect: "http", hosts: [host] }, webhook: "confirm" } },
      store: sqliteStore(join(folder, "gate.db")),
      secret: randomBytes(32),
      clock: () => Date.now() + skipped,
    });

    print(`An agent works against http://${host}`);
    const played = await play(gate, `http://${host}`, (ms) => (skipped += ms), print);
    print("\nThe server received");
    for (const request of received) print(`  ${request}`);
    print("\nThe audit trail");
    const held = (await printAudit(gate, print)) && played && isDeepStrictEqual(received, EXPECTED_REQUESTS);
    print(held ? "\nAll of it held." : "\nFAIL: something did not hold.");
    return held;
  } finally {
    await gate?.close();
    server.close();
    server.closeAllConnections();
    await rm(folder, { recursive: true });
  }
}
