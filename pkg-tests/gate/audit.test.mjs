import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, mail, onEachStore, refund, secret, setUp } from "../support/gate.mjs";

onEachStore("the audit", (newStore) => {
  async function history() {
    const context = await setUp({ store: newStore() });
    const { gate, run, request, approve } = context;
    await run({
      tool: "web_fetch",
      args: { method: "GET", url: "https://ana:hunter2@example.test/a/b?key=hunter2#hunter2" },
    });
    await run(refund(5), { dryRun: true });
    await run(refund(5));
    await run({ tool: "drop_database" });
    const options = { scope: "chat", callId: "c1", requester: "bot\n🙂" };
    const held = await request(mail, options);
    await request(mail, options);
    await assert.rejects(approve({ ...held, digest: "0" }));
    const token = await approve(held);
    await run(mail, { ...options, token });
    await gate.reject((await request(mail)).id, { by: "kim", reason: "no" });
    return { ...context, held, token, entries: await context.audit() };
  }

  test("says who, what, when, the decision, why, and the outcome", async () => {
    const { entries, held, time } = await history();
    const call = {
      tool: "send_email",
      request: held.id,
      scope: "chat",
      callId: "c1",
      requester: "bot\n🙂",
      at: time.now,
    };
    const expected = [
      {
        event: "started",
        lane: "read",
        tool: "web_fetch",
        destination: "https://example.test/a/b",
        reason: "GET only reads",
      },
      { event: "finished", outcome: "done", request: entries[0].request },
      { event: "dry_run", lane: "allow" },
      { event: "started", lane: "allow", rule: "tools.refund.rules[0]", fingerprint: entries[2].fingerprint },
      { event: "finished" },
      { event: "blocked", code: "denied", rule: "tools.drop_database" },
      { ...call, event: "requested", lane: "confirm", reason: held.reason },
      { ...call, event: "held" },
      { ...call, event: "refused", by: "lee", code: "digest_mismatch" },
      { ...call, event: "approved", by: "lee" },
      { ...call, event: "started", by: "lee" },
      { ...call, event: "finished", outcome: "done" },
      { event: "requested", fingerprint: entries[6].fingerprint },
      { event: "rejected", by: "kim", reason: "no" },
    ];
    assert.equal(entries.length, expected.length);
    for (const [index, fields] of expected.entries()) assertHas(entries[index], { seq: index + 1, ...fields });
  });

  test("holds no token, key, digest or argument", async () => {
    const { entries, held, token } = await history();
    const text = JSON.stringify(entries);
    for (const hidden of [token.slice(-64, -32), secret.slice(0, 16), held.digest.slice(0, 16), "ana", "hunter2"])
      assert.ok(!text.includes(hidden), hidden);
    const stranger = await setUp({ secret: undefined });
    await stranger.run(mail);
    assert.notEqual((await stranger.audit())[0].fingerprint, entries[6].fingerprint);
  });

  test("has the start of a side effect before it starts", async () => {
    const { gate, store } = await setUp({ store: newStore() });
    const witness = await setUp({ store });
    assertHas((await gate.run(refund(5), witness.audit)).value.at(-1), { event: "started", tool: "refund" });
  });

  test("verifies whole, and not when edited, shortened or reordered", async () => {
    const { gate, entries } = await history();
    assert.deepEqual(await gate.verifyAudit(), { ok: true, entries: 14 });
    assert.deepEqual(await gate.verifyAudit(entries), { ok: true, entries: 14 });
    for (const [copy, problem] of [
      [entries.with(9, { ...entries[9], by: "kim" }), /entry 10 of chain main: it was altered/],
      [entries.toSpliced(4, 1), /entry 5 should be here/],
      [entries.slice(1), /entry 1 should be here/],
      [entries.with(2, entries[3]).with(3, entries[2]), /entry 3 should be here/],
      [entries.slice(0, -2), /entries 13 to 14 of chain main are missing/],
      [[], /entries 1 to 14/],
      [[null], /malformed/],
      [(await history()).entries, /another copy/],
    ]) {
      assert.match((await gate.verifyAudit(copy)).problem, problem);
    }
  });
});
