import { GateError, misuse, onStore } from "../errors.js";
import type { RunFetch } from "../http/fetch.js";
import type { Action, Execute, Gate, GateOptions } from "../types.js";
import { Core } from "../wasm/core.js";
import type { Platform } from "../wasm/platform.js";
import { blobOf, isFault, toolOf } from "./action.js";
import { Activity } from "./activity.js";
import { Clock } from "./clock.js";
import { Decisions } from "./decisions.js";
import { GUARD, type Guarding } from "./guard.js";
import { notRun } from "./not-run.js";
import { withNotice } from "./notice.js";
import { Notifier } from "./notifier.js";
import {
  checkCallOptions,
  checkGateOptions,
  checkListOptions,
  checkOptions,
  checkText,
  mergeCallOptions,
  ownCallOptions,
} from "./options.js";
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
  const config = {
    policy: policyJson(options.policy),
    secrets: keyRing(options, volatile),
    store: { volatile, sharded: store.sharded === true, defersResults: !volatile },
  };
  const core = new Core(await platform.wasm("core"), platform, config);
  await Promise.all(core.needed.map((side) => side.load()));
  const transactions = new Transactions(core, store, new Clock(options.clock, store));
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
  /** The lazy part, once every result has been stored. */
  const auditing = () => transactions.flush().then(lazy);
  const runFetch: RunFetch = (request, send, options) => runner.run({ tool: "fetch" }, send, options, request);

  const gate: Gate & Guarding = {
    [GUARD]: (action, facts) => core.query("guard", { tool: toolOf(action), facts }, blobOf(core, action)),

    classify(action) {
      try {
        return core.query("classify", toolOf(action), blobOf(core, action));
      } catch (error) {
        if (isFault(error)) return { lane: "deny", rule: error.code, reason: error.message };
        throw error;
      }
    },

    digest: (action) => core.query("digest", toolOf(action), blobOf(core, action)),

    run: <Args, Value>(action: Action, execute: Execute<Args, Value>, options?: RunOptions) =>
      runner.run(action, execute, options),

    hold: (action, options) => runner.hold(action, options),

    async find(call) {
      const { scope, callId } = checkOptions(call, { scope: "string", callId: "string" });
      const answer = await transactions.call({
        find: { scope: checkText("scope", scope), callId: checkText("callId", callId) },
      });
      return answer.status === "found" ? answer.id : undefined;
    },

    laneOf: (tool) => core.query("laneOf", checkText("tool", tool)),
    checkTools(names) {
      if (!Array.isArray(names)) throw misuse("checkTools takes a list of names");
      core.query(
        "checkTools",
        names.map((name) => checkText("a tool's name", name)),
      );
    },

    approve: (id, decision) => decisions.approve(id, decision),
    reject: (id, decision) => decisions.reject(id, decision),
    withdraw: (id, reason) => decisions.withdraw(id, reason),
    edit: (id, edit) => decisions.edit(id, edit, gate),
    challenge: (id, shown) => decisions.challenge(id, shown),
    resolve: (id, resolution) => decisions.resolve(id, resolution),
    setRetention: (retention) => decisions.setRetention(retention),

    async request(id) {
      const answer = await transactions.call({ request: { id: checkText("id", id) } });
      if (answer.status !== "viewed") throw new GateError("core_failed", "the core gave no request");
      return { ...answer.request, args: JSON.parse(answer.argsJson) };
    },

    async review(id, options) {
      const { reveal = false } = checkOptions(options, { reveal: "boolean" });
      return (await reviews()).review(checkText("id", id), reveal);
    },

    async queue(options) {
      const { filter, rest } = checkListOptions(options, { offset: "integer", limit: "number" });
      return (await reviews()).queue(filter, rest.offset ?? 0, rest.limit ?? 50);
    },

    async *pending(options) {
      yield* (await lazy()).pending(transactions, checkListOptions(options).filter);
    },

    async *unknown(options) {
      yield* (await auditing()).unknown(transactions, checkListOptions(options).filter);
    },

    async *audit(options) {
      yield* (await auditing()).entries(store, checkListOptions(options).filter);
    },

    async searchAudit(query) {
      const { filter, rest } = checkListOptions(query, { text: "string", limit: "integer", cursor: "string" });
      return (await lazy()).searchAudit(store, filter, rest);
    },

    async verifyAudit(copy, options) {
      const { checkpoint } = checkOptions(options, { checkpoint: "string" });
      const isStream =
        typeof copy === "object" && (Symbol.iterator in Object(copy) || Symbol.asyncIterator in Object(copy));
      if (copy !== undefined && !isStream)
        throw misuse("a copy must be a list or a stream of entries; options come second");
      return (await auditing()).verifyAudit(transactions, copy, checkpoint);
    },

    checkpoint: async () => (await auditing()).checkpoint(transactions),

    wrap<Args, Value>(tool: string, fn: Execute<Args, Value>, options?: RunOptions) {
      if (typeof fn !== "function") throw misuse("wrap needs a function");
      const fixed = checkCallOptions(options);
      return async (args?: unknown, given?: unknown): Promise<Awaited<Value>> => {
        const outcome = await runner.run(
          { tool, args },
          fn,
          given ? mergeCallOptions(fixed, ownCallOptions(given)) : fixed,
        );
        if (outcome.status !== "done") throw notRun(outcome);
        return withNotice(outcome.value, outcome.edited);
      };
    },

    confinement: (tool) => ({
      ...core.query("confinement", checkText("tool", tool)),
      protects: (path) => core.query("protects", { tool, path: checkText("path", path) }),
    }),

    async fetch(input, init, options) {
      // Made at once, since the caller may go on to change what it passed.
      const request = new Request(input, init);
      const body = init?.body;
      return (loaded ?? (await lazy())).gatedFetch(core, runFetch, send, request, body, init, options);
    },

    async close() {
      const idle = activity.close();
      waits.close();
      await idle;
      try {
        await transactions.flush();
      } finally {
        await onStore(() => store.close());
      }
    },
  };
  return { gate, core, runFetch };
}
