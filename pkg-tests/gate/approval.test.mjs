import assert from "node:assert/strict";
import { test } from "node:test";
import { all, assertHas, HOUR, mail, onEachStore, SECOND, setUp } from "../support/gate.mjs";

const other = { ...mail, args: { ...mail.args, to: "bo@example.test" } };

onEachStore("approval by token", (newStore) => {
  const start = (options) => setUp({ store: newStore(), ...options });

  test("holds, runs once, and then refuses", async () => {
    const { gate, run, request, approve, ran, time, audit } = await start();
    const held = await request(mail, { requester: "support-bot" });
    assertHas(held, {
      ...mail,
      digest: gate.digest(mail),
      rule: "tools.send_email",
      requester: "support-bot",
      expiresAt: time.now + HOUR,
    });
    assert.deepEqual(await all(gate.pending()), [held]);
    assert.deepEqual(ran, []);

    const token = await approve(held);
    assert.deepEqual(await all(gate.pending()), []);
    const done = await gate.run(mail, async (args, { idempotencyKey }) => [args.to, idempotencyKey], { token });
    assertHas(done, { status: "done", value: ["ana@example.test", held.id], args: mail.args });
    assertHas(
      (await audit()).find(({ seq }) => seq === done.receipt.seq),
      { event: "started", request: held.id, chain: done.receipt.chain },
    );
    assertHas(await run(mail, { token }), { status: "blocked", code: "already_used", outcome: "done" });
    assert.deepEqual(ran, []);
  });

  test("starts one of many calls made at once", async () => {
    const { gate, approved, result, ran } = await start();
    const token = await approved(mail);
    const results = await Promise.all(Array.from({ length: 30 }, () => result(mail, { token })));
    assert.deepEqual(results.toSorted(), [...Array(29).fill("already_used"), "done"]);
    assert.equal(ran.length, 1);
    assert.equal((await gate.verifyAudit()).ok, true);
  });

  test("takes one of many decisions made at once", async () => {
    const { gate, request, approve } = await start();
    const held = await request(mail);
    const settled = await Promise.allSettled([approve(held), gate.reject(held.id, { by: "kim" }), approve(held)]);
    assert.deepEqual(settled.map((one) => one.reason?.code ?? "ok").sort(), ["not_pending", "not_pending", "ok"]);
  });

  test("keeps calls that overlap apart", async () => {
    const { gate, approved, run } = await start();
    const cycle = async (n) => {
      const action = { ...mail, args: { n, text: "é".repeat(n * 50) } };
      const options = n % 2 ? { scope: `s${n}` } : {};
      const { args } = await run(action, { ...options, token: await approved(action, options) });
      assert.deepEqual(args, action.args);
    };
    await Promise.all(Array.from({ length: 40 }, (_, n) => cycle(n)));
    assert.deepEqual(await gate.verifyAudit(), { ok: true, entries: 160 });
  });

  test("is not burnt by another action or another scope", async () => {
    const { approved, result } = await start();
    const token = await approved(mail, { scope: "a" });
    assert.equal(await result(other, { token, scope: "a" }), "action_mismatch");
    assert.equal(await result({ tool: "read_file", args: mail.args }, { token, scope: "a" }), "action_mismatch");
    assert.equal(await result(mail, { token, scope: "b" }), "action_mismatch");
    assert.equal(await result(mail, { token }), "action_mismatch");
    assert.equal(await result(mail, { token, scope: "a" }), "done");
  });

  test("is never picked up by a call with no scope and no token", async () => {
    const { approved, result } = await start();
    await approved(mail, { callId: "c1" });
    assert.equal(await result(mail, { callId: "c1" }), "pending");
  });

  test("names what is wrong with a token", async () => {
    const { approved, result, ran } = await start();
    const token = await approved(mail);
    const flip = (at) => token.slice(0, at) + (token[at] === "0" ? "1" : "0") + token.slice(at + 1);
    for (const bad of [
      "",
      "yes",
      `${token} `,
      token.toUpperCase(),
      `${token.slice(0, 10)}é${token.slice(11)}`,
      null,
      true,
      {},
    ]) {
      assert.equal(await result(mail, { token: bad }), "malformed_token");
    }
    assert.equal(await result(mail, { token: flip(token.length - 1) }), "bad_signature");
    assert.equal(await result(mail, { token: flip(10) }), "unknown_token");
    assert.equal(
      await result(mail, { token: await (await setUp({ secret: undefined })).approved(mail) }),
      "bad_signature",
    );
    assert.deepEqual(ran, []);
  });

  test("approves only a pending request, under its own digest", async () => {
    const { gate, request, approve } = await start();
    const held = await request(mail);
    await assert.rejects(approve({ ...held, digest: gate.digest(other) }), {
      name: "GateError",
      code: "digest_mismatch",
    });
    await assert.rejects(gate.approve(held.id, { by: "lee" }), { code: "invalid_option" });
    await assert.rejects(gate.approve(held.id, { by: "", digest: held.digest }), { code: "invalid_option" });
    for (const id of ["nope", "0".repeat(32), "z".repeat(32)])
      await assert.rejects(approve({ ...held, id }), { code: "unknown_request" });
    await approve(held);
    await assert.rejects(approve(held), { code: "not_pending" });
  });

  test("rethrows what the tool throws, and stays spent", async () => {
    const { gate, approved, run, audit } = await start();
    const token = await approved(mail);
    const error = Object.assign(new TypeError("hunter2"), { code: "ECONNRESET" });
    await assert.rejects(
      gate.run(mail, () => Promise.reject(error), { token }),
      (thrown) => thrown === error,
    );
    assertHas((await audit()).at(-1), { event: "finished", outcome: "failed", error: "TypeError ECONNRESET" });
    assertHas(await run(mail, { token }), { code: "already_used", outcome: "failed" });
  });

  test("reads as unknown while it runs", async () => {
    const { gate, approved, run } = await start();
    const token = await approved(mail);
    assertHas((await gate.run(mail, () => run(mail, { token }), { token })).value, {
      code: "already_used",
      outcome: "unknown",
    });
  });

  test("runs with the keys in the order that was shown", async () => {
    const { gate, approved, run, ran } = await start();
    const token = await approved({ ...mail, args: { sort: { date: -1, name: 1 } } });
    assert.equal((await run({ ...mail, args: { sort: { name: 1, date: -1 } } }, { token })).status, "done");
    assert.equal(JSON.stringify(ran), '[{"sort":{"date":-1,"name":1}}]');
    const read = await gate.run({ tool: "read_file", args: { z: 1, a: 2 } }, Object.keys);
    assert.deepEqual(read.value, ["z", "a"]);
  });

  test("is left alone by a dry run and by an aborted call", async () => {
    const { gate, approved, run, result, ran } = await start();
    const token = await approved(mail);
    assertHas(await run(mail, { token, dryRun: true }), {
      status: "dry_run",
      lane: "confirm",
      digest: gate.digest(mail),
      args: mail.args,
    });
    assertHas(await run({ tool: "read_file" }, { dryRun: true }), { status: "dry_run", lane: "read", args: {} });
    await assert.rejects(run(mail, { token, signal: AbortSignal.abort() }), { name: "AbortError" });
    await assert.rejects(run(mail, { token, dry_run: true }), { code: "invalid_option" });
    await assert.rejects(gate.run(mail, undefined, { token }), { code: "invalid_option" });
    assert.deepEqual(ran, []);
    assert.equal(await result(mail, { token }), "done");
  });

  test("yields to the policy of the gate that runs it", async () => {
    const { approved, store, time } = await start();
    const token = await approved(mail);
    const under = async (tools) => (await setUp({ store, time, policy: { tools } })).result(mail, { token });
    assert.equal(await under({ send_email: "deny" }), "denied");
    assert.equal(await under({}), "unknown_tool");
    time.now += 10 * SECOND;
    assert.equal(await under({ send_email: { approvalSeconds: 5 } }), "expired");
  });

  test("survives a rotation of the secret", async () => {
    const [old, fresh] = ["the old secret, 32 bytes or longer", "the new secret, 32 bytes or longer"];
    const before = await start({ secret: old });
    const token = await before.approved(mail);
    const held = await before.request(other, { scope: "a" });
    const under = (secret) => setUp({ store: before.store, time: before.time, secret });

    const during = await under([fresh, old]);
    assert.equal((await during.request(other, { scope: "a" })).id, held.id);
    const newToken = await during.approve(held);
    assert.equal(await during.result(mail, { token }), "done");
    const after = await under([fresh]);
    assert.equal(await after.result(other, { token: newToken, scope: "a" }), "done");
    assert.equal(await after.result(mail, { token }), "bad_signature");
    assert.equal((await during.gate.verifyAudit()).ok, true);
    assert.match((await after.gate.verifyAudit()).problem, /entry 1 .* not in the key ring/);
  });
});
