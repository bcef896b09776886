// Requests that wait for an approver. One that no page waits for any more is withdrawn, and its arguments go with it.

import type { Fault } from "../../../generated/protocol.js";
import { describeRequest, type OutgoingRequest } from "../../http/request.js";
import type { ApprovalRequest, CallOptions, Classification, Outcome } from "../../index.js";
import type { Snapshot } from "../../wasm/tape.js";
import type { Permit } from "../rules/permit.js";
import { current, type State } from "./state.js";

/** Long enough for a page to try again, or to find a worker that has restarted. */
const GRACE_MS = 5000;
/** A worker that calls nothing for 30 seconds is stopped. */
const HEARTBEAT_MS = 20_000;

const waiting = new Map<string, number>();

export const repeats = (): Record<string, number> => Object.fromEntries(waiting);

function count(id: string, change: number): void {
  const total = (waiting.get(id) ?? 0) + change;
  if (total > 0) waiting.set(id, total);
  else waiting.delete(id);
  chrome.action.setBadgeText({ text: waiting.size > 0 ? String(waiting.size) : "" });
}

async function withdrawIfDeserted(id: string): Promise<void> {
  if (!waiting.has(id)) await (await current()).gate.withdraw(id, "the page no longer waits for it");
}

export function withdrawLeftovers(): void {
  chrome.action.setBadgeText({ text: "" });
  setTimeout(async () => {
    for await (const { id, createdAt } of (await current()).gate.pending())
      if (createdAt < performance.timeOrigin) await withdrawIfDeserted(id);
  }, GRACE_MS);
}

export interface Sender extends Pick<CallOptions, "secrets" | "signal"> {
  scope: string;
  onHeld?(request: ApprovalRequest): void;
}

type Passed<Reply> = Exclude<Outcome, { status: "done" }> | { status: "done"; value: Reply };

/** A request as the policy and the approver see it. One that cannot be described has no ruling. */
export interface Described {
  args: Snapshot | Fault;
  ruling: Classification | undefined;
}

export function describe({ core, gate }: State, request: OutgoingRequest): Described {
  const { args } = describeRequest(core, request);
  return { args, ruling: "value" in args ? gate.classify({ tool: "fetch", args: args.value }) : undefined };
}

/** Calls `send` at most once, when the policy or an approver lets the request go. Its reply does not wait for the audit. */
export function throughGate<Reply>(
  { args, ruling }: Described,
  sender: Sender,
  newPermit: () => Promise<Permit>,
  send: (permit: Permit) => Promise<Reply>,
): Promise<Passed<Reply>> {
  // Adding a rule takes as long as the gate's commit, so where nobody will be asked they go side by side.
  let early = ruling?.lane === "read" || ruling?.lane === "allow" ? newPermit() : undefined;
  early?.catch(() => {});
  function dropEarly(): void {
    early?.then((permit) => permit.close()).catch(() => {});
    early = undefined;
  }
  function onHeld(request: ApprovalRequest): void {
    dropEarly();
    sender.onHeld?.(request);
  }
  return new Promise<Passed<Reply>>((resolve, reject) => {
    const sending = async () => resolve({ status: "done", value: await send(await (early ?? newPermit())) });
    hold(args, { ...sender, onHeld }, sending).then((outcome) => outcome.status === "done" || resolve(outcome), reject);
  }).finally(dropEarly);
}

async function hold(
  args: Described["args"],
  { onHeld, ...options }: Sender,
  send: () => Promise<void>,
): Promise<Outcome> {
  let held: string | undefined;
  const release = () => {
    if (held === undefined) return;
    count(held, -1);
    setTimeout(withdrawIfDeserted, GRACE_MS, held);
    held = undefined;
  };
  const ask = (request: ApprovalRequest) => {
    release();
    held = request.id;
    count(held, 1);
    onHeld?.(request);
  };
  const start = () => {
    release();
    return send();
  };
  const heartbeat = setInterval(chrome.runtime.getPlatformInfo, HEARTBEAT_MS);
  try {
    for (;;) {
      const { gate, runFetch } = await current();
      try {
        // The gate refuses a secret that is in the scope, and a part of the site's own name is none.
        const secrets = options.secrets?.filter(
          (one) => one.length < 6 || !options.scope.includes(one.trim().toLowerCase()),
        );
        // A network error does not show that the server did nothing.
        const run = () => runFetch(args, start, { ...options, secrets, ask, ifThrown: "unknown" });
        const isRead = () => "value" in args && gate.classify({ tool: "fetch", args: args.value }).lane === "read";
        if (held === undefined || !isRead()) return await run();
        // An open request holds even a read, and the first call after it is withdrawn may only be told so.
        await gate.withdraw(held, "the policy now lists it as a read");
        const outcome = await run();
        return outcome.status === "blocked" && outcome.code === "expired" ? await run() : outcome;
      } catch (error) {
        // The settings have changed.
        if (Object(error).code !== "closed") throw error;
      }
    }
  } finally {
    clearInterval(heartbeat);
    release();
  }
}
