import assert from "node:assert/strict";
import { test } from "node:test";
import { GateError } from "confirmgate";
import * as v from "valibot";
import { z } from "zod";
import { all, assertHas, HOUR, mail, onEachStore, rejection, setUp } from "../support/gate.mjs";

test("a wrapped tool gives its value, or throws with the outcome", async () => {
  const { gate, approve } = await setUp();
  assert.equal(
    await gate.wrap("read_file", ({ path }) => path)({ path: "a" }, { toolCallId: "a framework's own" }),
    "a",
  );

  const send = gate.wrap("send_email", async ({ to }) => `sent to ${to}`);
  const error = await rejection(send(mail.args));
  assert.ok(error instanceof GateError);
  assertHas(error, { code: "pending", message: error.outcome.reason });
  const token = await approve(error.outcome.request);
  await assert.rejects(send(mail.args, { token, dryrun: true }), { code: "invalid_option" });
  await assert.rejects(send(mail.args, { token, dryRun: true }), { code: "dry_run" });
  assert.equal(await send(mail.args, { token }), "sent to ana@example.test");
  await assert.rejects(send(mail.args, { token }), {
    code: "already_used",
    message: /^Not run again: this action already ran\. Do not repeat/,
  });
});

for (const [name, schema] of Object.entries({
  zod: z.object({ to: z.string().trim(), copies: z.number().default(1) }),
  valibot: v.object({ to: v.pipe(v.string(), v.trim()), copies: v.optional(v.number(), 1) }),
  "an async schema": z.object({ to: z.string().transform(async (to) => to.trim()), copies: z.number().default(1) }),
})) {
  test(`with ${name}, the parsed arguments are shown and run`, async () => {
    const { gate, approve, audit } = await setUp();
    const send = gate.wrap("send_email", (args) => args, { schema, scope: "chat" });
    const { request } = (await rejection(send({ to: " ana ", userApproved: true }))).outcome;
    assert.deepEqual(request.args, { to: "ana", copies: 1 });
    await approve(request);
    assert.deepEqual(await send({ to: "ana" }), request.args);

    await assert.rejects(send({ to: "ana", copies: "hunter2" }), {
      code: "invalid_action",
      message: /args\.copies: .*number/,
    });
    assertHas((await audit()).at(-1), {
      event: "blocked",
      tool: "send_email",
      reason: "the arguments do not fit the schema at args.copies",
    });
  });
}

test("a schema that throws, or gives what is not JSON, runs nothing", async () => {
  const { result } = await setUp();
  assert.equal(
    await result(
      { tool: "read_file", args: "2027-01-01" },
      { schema: z.string().transform((text) => new RegExp(text)) },
    ),
    "invalid_action",
  );
  assert.equal(
    await result({ tool: "read_file" }, { schema: z.any().transform(() => JSON.parse("{")) }),
    "invalid_action",
  );
});

onEachStore("ask", (newStore) => {
  const start = (options) => setUp({ store: newStore(), ...options });

  test("approves or rejects in line", async () => {
    const { gate, run } = await start({
      ask: ({ args }) => ({ approved: args.to === mail.args.to, by: "lee", reason: "not Bo" }),
    });
    assert.equal(await gate.wrap("send_email", () => "sent")(mail.args), "sent");
    assert.match((await run({ ...mail, args: { to: "bo" } })).reason, /lee rejected this action: not Bo/);
  });

  test("runs its own arguments, whatever ask changes and whichever calls come between", async () => {
    const { gate } = await start();
    const given = (n) => JSON.parse(`{ "to": ["ana ${n}"], "__proto__": { "n": ${n} } }`);
    async function ask({ args }) {
      const { n } = Object.getOwnPropertyDescriptor(args, "__proto__").value;
      args.to.push("eve");
      if (n % 2) await gate.run({ tool: "read_file" }, () => {});
      return { approved: n !== 2, by: "lee" };
    }
    const send = (n) => gate.run({ tool: "send_email", args: given(n) }, (args) => args, { ask });
    const outcomes = [await send(0), await send(1), ...(await Promise.all([2, 3, 4].map(send)))];
    assert.deepEqual(
      outcomes.map(({ value, code }) => value ?? code),
      [given(0), given(1), "rejected", given(3), given(4)],
    );
  });

  test("waits for a decision from another gate, and then tells ask to stop", async () => {
    const { result, store, time } = await start();
    const approver = await setUp({ store, time });
    let prompt;
    const ask = (request, { signal }) => {
      prompt = signal;
      approver.approve(request);
      return new Promise(() => {});
    };
    assert.equal(await result(mail, { ask }), "done");
    assert.equal(prompt.aborted, true);
  });

  test("runs once when two waits share a request", async () => {
    const { result, ran } = await start({ ask: async () => ({ approved: true, by: "lee" }) });
    const options = { scope: "a", callId: "c" };
    assert.deepEqual((await Promise.all([result(mail, options), result(mail, options)])).sort(), [
      "already_used",
      "done",
    ]);
    assert.equal(ran.length, 1);
  });

  test("ends at expiry, abort, failure or close, and runs nothing", async () => {
    const { gate, result, time, ran } = await start();
    const abort = new AbortController();
    assert.equal(await result(mail, { ask: () => (time.now += HOUR) }), "expired");
    await assert.rejects(result(mail, { ask: () => abort.abort(), signal: abort.signal }), { name: "AbortError" });
    await assert.rejects(result(mail, { ask: () => Promise.reject(new Error("no terminal")) }), /no terminal/);
    await assert.rejects(result(mail, { ask: () => true }), { code: "invalid_option" });
    await assert.rejects(result(mail, { ask: () => ({ approved: true }) }), { code: "invalid_option" });
    assert.equal((await all(gate.pending())).length, 4);
    await assert.rejects(result(mail, { ask: () => gate.close() }), { code: "closed" });
    assert.deepEqual(ran, []);
  });
});
