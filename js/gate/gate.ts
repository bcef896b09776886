import type { Lane } from "../../generated/policy.js";
import { misuse, notRun, onStore } from "../errors.js";
import type { RunFetch } from "../http/fetch.js";
import type { Action, Execute, Gate, GateOptions } from "../types.js";
import { readRuling } from "../wasm/answers.js";
import { Core, type Platform } from "../wasm/core.js";
import { Operation } from "../wasm/frame.js";
import { examine, isFault } from "./action.js";
import { Activity } from "./activity.js";
import { Clock } from "./clock.js";
import { Decisions } from "./decisions.js";
import { withNotice } from "./notice.js";
import { Notifier } from "./notifier.js";
import { checkCallOptions, checkGateOptions, checkText, ownCallOptions } from "./options.js";
import { policyJson } from "./policy.js";
import type { Reviews } from "./reviews.js";
import { Runner, type RunOptions } from "./runner.js";
import { keyRing } from "./secrets.js";
import { Transactions } from "./transactions.js";
import { Waits } from "./waits.js";

let loaded: typeof import("./lazy.js") | undefined;

async function lazy() {
  loaded ??= await import("./lazy.js");
  return loaded;
}

/** A gate, and the parts by which a host that sends requests in its own way can hold them. */
export interface Assembly {
  gate: Gate;
  core: Core;
  runFetch: RunFetch;
}

export async function assemble(platform: Platform, options: GateOptions): Promise<Assembly> {
  checkGateOptions(options);
  const { store } = options;
  const volatile = store.volatile === true;
  const [policy, secrets] = [policyJson(options.policy), keyRing(options, volatile)];
  const core = new Core(await platform.wasm("core"), platform, policy, secrets);
  await Promise.all(core.needed.map((side) => side.load()));
  const guesses = store.remote && new (await lazy()).Guesses(core, store);
  const transactions = new Transactions(core, store, new Clock(options.clock, store), guesses);
  const activity = new Activity();
  const waits = new Waits(transactions, () => gate);
  const notifier = new Notifier(() => gate, activity, options.notify);
  const runner = new Runner(transactions, activity, waits, notifier, options.ask);
  const decisions = new Decisions(transactions, activity, waits, notifier);
  // Taken now, so that `globalThis.fetch = gate.fetch` does not call itself.
  const send = globalThis.fetch;
  let shown: Reviews | undefined;
  async function reviews(): Promise<Reviews> {
    const { Reviews } = loaded ?? (await lazy());
    shown ??= new Reviews(transactions);
    return shown;
  }
  /** With every result written. */
  const auditing = () => runner.results.flush().then(lazy);
  const runFetch: RunFetch = (request, send, options) => runner.run({ tool: "fetch" }, send, options, request);

  const gate: Gate = {
    classify(action) {
      try {
        return readRuling(examine(core, Operation.Classify, action));
      } catch (error) {
        if (isFault(error)) return { lane: "deny", rule: error.code, reason: error.message };
        throw error;
      }
    },

    digest: (action) => examine(core, Operation.Digest, action).text(),

    run: <Args, Value>(action: Action, execute: Execute<Args, Value>, options?: RunOptions) =>
      runner.run(action, execute, options),

    hold: (action, options) => runner.hold(action, options),

    async find(call) {
      const [scope, callId] = [checkText("scope", call?.scope), checkText("callId", call?.callId)];
      const { answer } = await transactions.transact({ operation: Operation.Find, scope, callId });
      return answer.status === "found" ? answer.id : undefined;
    },

    laneOf: (tool) =>
      core.call(Operation.FixedLane, core.begin().put(checkText("tool", tool))).optional() as Lane | undefined,

    approve: (id, decision) => decisions.approve(id, decision),
    reject: (id, decision) => decisions.reject(id, decision),
    withdraw: (id, reason) => decisions.withdraw(id, reason),
    edit: (id, edit) => decisions.edit(id, edit, gate),
    challenge: (id, shown) => decisions.challenge(id, shown),
    request: async (id) => (await reviews()).request(checkText("id", id)),
    review: async (id, options) => (await reviews()).review(checkText("id", id), options?.reveal === true),
    queue: async (page) => (await reviews()).queue(page),

    async *pending() {
      yield* (await lazy()).pending(transactions);
    },

    async *unknown() {
      yield* (await auditing()).unknown(transactions);
    },

    resolve: (id, resolution) => decisions.resolve(id, resolution),

    async *audit() {
      yield* (await auditing()).entries(transactions);
    },

    searchAudit: async (query) => (await lazy()).searchAudit(transactions, query),
    verifyAudit: async (copy, options) => (await auditing()).verifyAudit(transactions, copy, options?.checkpoint),
    checkpoint: async () => (await auditing()).checkpoint(transactions),

    wrap<Args, Value>(tool: string, fn: Execute<Args, Value>, fixed: RunOptions = {}) {
      if (typeof fn !== "function") throw misuse("wrap needs a function");
      checkCallOptions(fixed);
      return async (args?: unknown, given?: unknown): Promise<Awaited<Value>> => {
        const outcome = await runner.run({ tool, args }, fn, given ? { ...fixed, ...ownCallOptions(given) } : fixed);
        if (outcome.status !== "done") throw notRun(outcome);
        return withNotice(outcome.value, outcome.edited);
      };
    },

    confinement(tool) {
      const grants = core.call(Operation.Grants, core.begin().put(checkText("tool", tool)));
      const protects = (path: string) => core.call(Operation.Protects, core.begin().put(tool).put(path)).number() === 1;
      return { readable: grants.texts(), writable: grants.texts(), network: grants.number() === 1, protects };
    },

    async fetch(input, init, options) {
      // Made at once, since the caller may go on to change what it passed.
      const [request, body] = [new Request(input, init), init?.body];
      return (loaded ?? (await lazy())).gatedFetch(core, runFetch, send, request, body, init, options);
    },

    async close() {
      const idle = activity.close();
      waits.close();
      await idle;
      try {
        await runner.results.flush();
      } finally {
        await transactions.pruner.stop();
        await onStore(() => store.close());
      }
    },
  };
  return { gate, core, runFetch };
}
