import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe } from "node:test";
import { createGate, memoryStore } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";

export const SECOND = 1000;
export const HOUR = 3600 * SECOND;
export const secret = randomBytes(32).toString("hex");
export const mail = { tool: "send_email", args: { to: "ana@example.test", body: "Hi" } };
export const refund = (amount, order = "A1") => ({ tool: "refund", args: { amount, currency: "EUR", order } });

export const policy = {
  tools: {
    read_file: "read",
    send_email: "confirm",
    drop_database: "deny",
    refund: {
      lane: "confirm",
      rules: [
        { when: { amount: { min: 1, max: 20 }, currency: "any", order: "any" }, lane: "allow" },
        { when: { currency: { not: { oneOf: ["EUR", "USD"] } } }, lane: "deny", reason: "unsupported currency" },
      ],
    },
    web_fetch: { inspect: "http" },
  },
};

const scratch = mkdtempSync(join(tmpdir(), "confirmgate-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(scratch, "case-"));
export const newFile = () => join(newFolder(), "gate.db");

/** Every call answers in a later turn, as with a store across a network. */
function delayed(store) {
  const later =
    (method) =>
    async (...args) => {
      await new Promise(setImmediate);
      const result = await store[method](...args);
      await new Promise(setImmediate);
      return result;
    };
  return {
    ...store,
    load: later("load"),
    commit: later("commit"),
    prune: later("prune"),
    list: later("list"),
    chains: later("chains"),
  };
}

/** As a store on a server: values come encrypted, and a commit stays within a shard. */
export function asRemote(store) {
  function commit(change) {
    for (const { key } of change.checks) assert.equal(Number.parseInt(key[0], 16), change.shard);
    return store.commit(change);
  }
  return {
    ...store,
    volatile: undefined,
    sharded: true,
    commit,
    oldest: (page) => (page.shard ? [] : store.oldest(page)),
  };
}

export function onEachStore(name, define) {
  describe(`${name}, in memory`, () => define(memoryStore));
  describe(`${name}, in memory with delays`, () => define(() => delayed(memoryStore())));
  describe(`${name}, remote with delays`, () => define(() => delayed(asRemote(memoryStore()))));
  describe(`${name}, on SQLite`, () => define(() => sqliteStore(newFile())));
}

/** A gate with a clock to move, and a tool that lists what it ran. */
export async function setUp(options = {}) {
  const { time = { now: 1_800_000_000_000 }, store = memoryStore(), ...rest } = options;
  const gate = await createGate({ policy, store, secret, clock: () => time.now, ...rest });
  const ran = [];
  const run = (action, given) => gate.run(action, (args) => ran.push(args), given);
  const request = async (action, given) => {
    const outcome = await run(action, given);
    assert.equal(outcome.status, "pending", outcome.reason);
    return outcome.request;
  };
  const approve = async ({ id, digest }) => (await gate.approve(id, { by: "lee", digest })).token;
  return {
    gate,
    store,
    time,
    ran,
    run,
    request,
    approve,
    approved: async (action, given) => approve(await request(action, given)),
    /** The block code, or else the status. */
    result: async (action, given) => {
      const outcome = await run(action, given);
      return outcome.code ?? outcome.status;
    },
    audit: () => all(gate.audit()),
    /** Lets hours go by, with a call in each that leaves no entry, and waits for the pruning. */
    async pass(hours) {
      for (let hour = 0; hour < hours; hour++) {
        time.now += HOUR;
        await gate.find({ scope: "none", callId: "none" });
        await gate.checkpoint();
      }
    },
  };
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

export const rejection = (promise) =>
  promise.then(
    () => assert.fail("it did not throw"),
    (error) => error,
  );
