import assert from "node:assert/strict";
import { test } from "node:test";
import { z } from "zod";
import { all, assertHas, HOUR, mail, onEachStore, policy, refund, setUp } from "../support/gate.mjs";
import { ed25519 } from "../support/keys.mjs";

const edit = (gate, { id, digest }, args) => gate.edit(id, { by: "lee", digest, args });
const TOLD = "lee edited this action, and the edited one takes its place: amount is now 50.";
const scope = "chat";

onEachStore("an edit", (newStore) => {
  for (const [how, options] of Object.entries({ digest: { scope }, "call id": { scope, callId: "1" }, token: {} })) {
    test(`runs once in place of the action, found by ${how}`, async () => {
      const { gate, request, approve, run, ran, audit } = await setUp({ store: newStore() });
      const held = await request(refund(500), options);
      const edited = await edit(gate, await edit(gate, held, refund(70).args), refund(50).args);
      assert.equal(edited.digest, gate.digest(refund(50)));
      assert.deepEqual(await all(gate.pending()), [edited]);
      await assert.rejects(approve(held), { code: "not_pending", message: /was edited/ });
      await assert.rejects(approve({ ...edited, digest: held.digest }), { code: "digest_mismatch" });
      assertHas((await gate.review(edited.id)).fields[0], { value: "50", change: "changed", before: "500" });
      if (options.scope) assertHas(await run(refund(500), options), { status: "pending", request: edited });

      const token = await approve(edited);
      const given = options.scope ? options : { token };
      assert.equal((await run(refund(501), { ...options, token })).code, "action_mismatch");
      const outcomes = await Promise.all([1, 2, 3].map(() => run(refund(500), given)));
      assertHas(
        outcomes.find(({ status }) => status === "done"),
        { args: refund(50).args, edited: { by: "lee", reason: TOLD } },
      );
      assert.match((await run(refund(500), { ...options, token })).reason, /as edited by lee, this action already ran/);
      assert.deepEqual(ran, [refund(50).args]);
      assert.equal((await audit()).filter(({ event }) => event === "edited").at(-1).replacement, edited.id);
      assert.equal((await gate.verifyAudit()).ok, true);
    });
  }

  test("passes the agent's policy, whatever the editor's is", async () => {
    const agent = await setUp({ store: newStore() });
    const held = await agent.request(refund(500), { scope });
    const francs = { ...held.args, currency: "CHF" };
    await assert.rejects(edit(agent.gate, held, francs), { code: "denied", message: "unsupported currency" });
    const { gate, approve } = await setUp({ store: agent.store, policy: {} });
    await approve(await edit(gate, held, francs));
    assertHas(await agent.run(refund(500), { scope }), { code: "denied" });
    assert.deepEqual(agent.ran, []);
  });

  test("passes the agent's schema, and what that changes is shown before it runs", async () => {
    const schema = z.object({ to: z.string().trim(), cents: z.number().transform((euros) => euros * 100) });
    const agent = await setUp({ store: newStore() });
    const { gate, approve } = await setUp({ store: agent.store, policy: {} });
    const call = [
      { ...mail, args: { to: "ana", cents: 5 } },
      { scope, schema },
    ];
    const held = await agent.request(...call);
    await assert.rejects(edit(agent.gate, held, { to: 1 }), { code: "invalid_action", message: /args.to/ });
    const unfit = await edit(gate, held, { to: 1 });
    assert.equal(await agent.result(...call), "invalid_action");
    await approve(await edit(gate, unfit, { to: " bo ", cents: 2 }));
    const parsed = await agent.request(...call);
    assert.deepEqual([parsed.args, agent.ran], [{ to: "bo", cents: 200 }, []]);
    await approve(await edit(agent.gate, parsed, { to: " cy ", cents: 3 }));
    assert.equal(await agent.result(...call), "done");
    assert.deepEqual(agent.ran, [{ to: "cy", cents: 300 }]);
  });

  test("into the allow lane still waits, and its retry does not run by itself", async () => {
    const { gate, request, approve, result } = await setUp({ store: newStore() });
    const edited = await edit(gate, await request(refund(500), { scope }), refund(5).args);
    assert.equal(await result(refund(500), { scope }), "pending");
    await approve(edited);
    assert.deepEqual([await result(refund(500), { scope }), await result(refund(5), { scope })], ["done", "pending"]);
  });

  test("is asked about in turn, and a wrapped tool's value tells the model", async () => {
    const seen = [];
    async function ask(request, { gate }) {
      if (seen.push(request.args.amount) % 2 === 0) return { approved: true, by: "lee" };
      await edit(gate, request, refund(50).args);
    }
    const { gate } = await setUp({ store: newStore(), ask });
    assert.equal(await gate.wrap("refund", ({ amount }) => `paid ${amount}`)(refund(500).args), `paid 50\n\n${TOLD}`);
    assert.deepEqual(await gate.wrap("refund", ({ amount }) => ({ amount }))(refund(600).args), {
      amount: 50,
      confirmgate: TOLD,
    });
    assert.deepEqual(seen, [500, 50, 600, 50]);
  });
});

test("an edit voids signatures, meets the quorum of its own arguments, and gains no time", async () => {
  const [lee, kim] = [ed25519(), ed25519()];
  const tools = { refund: { rules: [{ when: { amount: { min: 1000 } }, lane: "confirm", quorum: 2 }] } };
  const agent = await setUp({ policy: { approvers: { lee: lee.key, kim: kim.key }, tools } });
  const { gate } = await setUp({ store: agent.store, time: agent.time, policy: {} });
  const sign = ({ id, digest }) => gate.approve(id, { by: "lee", digest, sign: lee.sign });
  const held = await agent.request(refund(5), { scope });
  agent.time.now += HOUR / 2;
  const raised = await edit(gate, held, refund(5000).args);
  await assert.rejects(agent.approve(raised), { code: "signature_required" });
  await sign(raised);
  assert.equal(await agent.result(refund(5), { scope }), "pending");
  assert.equal((await gate.review(raised.id)).remaining, 1);
  assertHas(await gate.review((await edit(gate, raised, refund(6000).args)).id), {
    remaining: 2,
    expiresAt: held.expiresAt,
  });
});

test("what could not take an edit never runs under one", async () => {
  const { gate, request, approve } = await setUp({ policy });
  const { outcome } = await gate.fetch("https://a.test/", { method: "POST" }).catch((error) => error);
  await assert.rejects(edit(gate, outcome.request, {}), { code: "not_editable" });
  const held = await request(refund(500));
  await assert.rejects(edit(gate, held, held.args), { code: "invalid_action", message: /changes nothing/ });
  await assert.rejects(edit(gate, held, undefined), { code: "invalid_option" });
  const token = await approve(await edit(gate, held, refund(50).args));
  assertHas(await gate.run(refund(500), () => assert.fail(), { token }), { code: "action_mismatch" });
});

test("the model is not told an edited password", async () => {
  const { gate, request, run } = await setUp();
  await edit(gate, await request(mail, { scope }), { to: mail.args.to, password: "hunter2" });
  assert.match((await run(mail, { scope })).reason, /: password is now "••••••••"; body was removed\. Not run yet/);
});

onEachStore("an approved edit that has lapsed", (newStore) => {
  test("is expired, also once its arguments are gone, and the call can ask again", async () => {
    for (const later of [2 * 60_000, 3 * HOUR]) {
      const { gate, request, approve, result, time } = await setUp({ store: newStore() });
      const options = { scope: "chat", callId: "1" };
      const { id, digest } = await request(mail, options);
      await approve(await gate.edit(id, { by: "lee", digest, args: { to: "bo" } }));
      time.now += later;
      assert.deepEqual([await result(mail, options), await result(mail, options)], ["expired", "pending"]);
    }
  });
});
