// Every public call honours an option or throws, and a tool gets what its schema and its approver meant.

import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "confirmgate";
import { z } from "zod";
import { all, mail, onEachStore, refund, setUp } from "../support/gate.mjs";

onEachStore("a filter", (newStore) => {
  test("narrows every list and search to exactly its values", async () => {
    const { gate, request, approved } = await setUp({ store: newStore() });
    for (const scope of ["chat-1", "chat-10", "Chat-1", 'é"']) {
      await request(mail, { scope, requester: "bot" });
      const token = await approved(refund(99), { scope });
      await gate
        .run(refund(99), () => Promise.reject(new Error()), { scope, token, ifThrown: "unknown" })
        .catch(() => {});
    }
    for (const scope of ["chat-1", 'é"']) {
      const lists = [
        await all(gate.pending({ scope })),
        (await gate.queue({ scope })).requests,
        await all(gate.unknown({ scope })),
        await all(gate.audit({ scope })),
        (await gate.searchAudit({ scope })).entries,
        (await gate.searchAudit({ scope, tool: "refund", text: "started" })).entries,
      ];
      assert.deepEqual(
        lists.map(({ length }) => length),
        [1, 1, 1, 4, 4, 1],
      );
      assert.ok(lists.flat().every((item) => item.scope === scope));
    }
    assert.deepEqual(
      [(await gate.queue({ requester: "bot", limit: 1 })).total, (await gate.queue({ tool: "refund" })).total],
      [4, 0],
    );
  });
});

test("a filter finds requests from before and after a new secret", async () => {
  const [old, fresh] = ["old", "fresh"].map((name) => `the ${name} secret, which is long enough to be one`);
  const store = memoryStore();
  for (const secret of [old, [fresh, old]]) await (await setUp({ store, secret })).request(mail, { requester: "bot" });
  const { gate } = await setUp({ store, secret: [old, fresh] });
  assert.equal((await all(gate.pending({ requester: "bot" }))).length, 2);
});

test("an option that a call does not have is an error, and nothing changes", async () => {
  const { gate, request, ran } = await setUp();
  const { id, digest } = await request(mail);
  const odd = { tenant: "a" };
  for (const call of [
    () => gate.run(mail, () => ran.push(1), odd),
    () => gate.run({ tool: "read_file", dryRun: true }, () => ran.push(1)),
    () => gate.run(mail, () => ran.push(1), { floor: { lane: "read", reason: "x" } }),
    () => gate.hold(mail, odd),
    () => gate.find({ scope: "a", callId: "b", ...odd }),
    () => gate.approve(id, { by: "lee", digest, ...odd }),
    () => gate.challenge(id, { by: "lee", digest, ...odd }),
    () => gate.edit(id, { by: "lee", digest, args: {}, ...odd }),
    () => gate.reject(id, { by: "lee", ...odd }),
    () => gate.resolve(id, { by: "lee", outcome: "done", ...odd }),
    () => gate.review(id, odd),
    () => gate.review(id, { reveal: "false" }),
    () => gate.queue(odd),
    () => gate.queue({ scope: null }),
    () => gate.queue({ scope: undefined }),
    () => all(gate.pending({ requester: undefined })),
    () => all(gate.pending(odd)),
    () => all(gate.pending("chat")),
    () => all(gate.unknown(odd)),
    () => all(gate.audit(odd)),
    () => gate.searchAudit(odd),
    () => gate.verifyAudit({ checkpoint: "cgc1" }),
    () => gate.verifyAudit(undefined, odd),
    () => gate.setRetention({ by: "lee" }),
  ])
    await assert.rejects(call, { code: "invalid_option" }, String(call));
  assert.deepEqual([ran, (await all(gate.audit())).length], [[], 1]);
});

test("an option counts wherever the object has it", async () => {
  const { result, gate } = await setUp();
  class Options {
    get dryRun() {
      return true;
    }
  }
  for (const options of [new Options(), Object.create({ dryRun: true })])
    assert.equal(await result({ tool: "read_file" }, options), "dry_run");
  const send = gate.wrap("send_email", () => {}, { secrets: ["first secret"] });
  const { outcome } = await send({ a: "first secret", b: "other secret" }, { secrets: ["other secret"] }).catch(
    (error) => error,
  );
  assert.doesNotMatch(JSON.stringify(await gate.review(outcome.request.id)), /(first|other) secret/);
});

test("an approved edit reaches every function that can take it, and no other", async () => {
  const { gate, request, approve } = await setUp();
  const tools = [
    [(...all) => all[0].to, "bo"],
    [({ to } = {}) => to, "bo"],
    [async (args = {}) => args.to, "bo"],
    [
      function () {
        // biome-ignore lint/complexity/noArguments: this is the form under test
        return arguments[0].to;
      },
      "bo",
    ],
    [() => mail.args.to, "action_mismatch"],
    [
      {
        async send() {
          return mail.args.to;
        },
      }.send,
      "action_mismatch",
    ],
  ];
  for (const [index, [execute, expected]] of tools.entries()) {
    const options = { scope: `${index}` };
    const { id, digest } = await request(mail, options);
    await approve(await gate.edit(id, { by: "lee", digest, args: { to: "bo" } }));
    const { value, code } = await gate.run(mail, execute, options);
    assert.equal(value ?? code, expected, String(execute));
  }
});

test("a schema's dates and the like are shown as JSON, and the tool gets them rebuilt from that", async () => {
  const { gate, run, request, approve, ran } = await setUp();
  const schema = z.object({
    at: z.coerce.date(),
    until: z.coerce.date().optional(),
    cents: z.coerce.bigint(),
    links: z.array(z.string()).transform((links) => new Set(links.map((link) => new URL(link)))),
  });
  const args = { at: "2027-01-01", cents: "9007199254740993", links: ["https://example.test"] };
  const parsed = schema.parse(args);
  await run({ tool: "read_file", args }, { schema });
  await run({ tool: "read_file", args: parsed }, { editSchema: schema });
  assert.deepEqual(ran.splice(0), [parsed, parsed]);

  const options = { schema, scope: "a" };
  const held = await request({ ...mail, args }, options);
  assert.deepEqual(held.args, { ...args, at: "2027-01-01T00:00:00.000Z", links: ["https://example.test/"] });
  await approve(await gate.edit(held.id, { by: "lee", digest: held.digest, args: { ...args, until: "2027-02-01" } }));
  await run({ ...mail, args }, options);
  assert.deepEqual(ran, [{ ...parsed, until: new Date("2027-02-01") }]);
});
