import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, HOUR, mail, onEachStore, refund, SECOND, setUp } from "../support/gate.mjs";
import { ed25519, passkey } from "../support/keys.mjs";

const people = { lee: ed25519(), kim: passkey(), ana: ed25519() };
const leesPhone = passkey("ed25519");
const approvers = { lee: [people.lee.key, leesPhone.key], kim: people.kim.key, ana: people.ana.asInfo };
const large = { when: { amount: { min: 1000 } }, lane: "confirm", quorum: 2 };
const policy = { approvers, tools: { send_email: "confirm", refund: { rules: [large] } } };
const vote = (gate, { id, digest }, by, sign = people[by].sign) => gate.approve(id, { by, digest, sign });
const scope = "chat";

onEachStore("named approvers", (newStore) => {
  test("the secret alone cannot approve, and a signature can", async () => {
    const { gate, request, approve, result, audit } = await setUp({ policy, store: newStore() });
    const held = await request(mail);
    await assert.rejects(approve(held), { code: "signature_required" });
    await assert.rejects(vote(gate, held, "eve", ed25519().sign), { code: "not_an_approver" });
    await assert.rejects(vote(gate, held, "lee", people.ana.sign), { code: "bad_signature" });
    const { token } = await vote(gate, held, "lee");
    assert.deepEqual([await result(mail, { token }), await result(mail, { token })], ["done", "already_used"]);
    assert.deepEqual(
      (await audit()).slice(1, 5).map(({ event, code }) => code ?? event),
      ["signature_required", "not_an_approver", "bad_signature", "approved"],
    );
  });

  test("two of three, counted by person, with the lifetime from the last", async () => {
    const { gate, request, result, time, audit } = await setUp({ policy, store: newStore() });
    const held = await request(refund(5000), { scope, requester: "Ana " });
    await assert.rejects(vote(gate, held, "ana"), { code: "not_an_approver", message: /requested this action/ });
    for (const sign of [people.lee.sign, people.lee.sign, leesPhone.sign])
      assert.deepEqual(await vote(gate, held, "lee", sign), { status: "pending", remaining: 1 });
    assert.equal(await result(refund(5000), { scope }), "pending");
    assertHas(await gate.review(held.id), {
      remaining: 1,
      quorums: [{ needed: 2, approvers: ["kim", "lee"], signed: ["lee"] }],
    });
    time.now += HOUR / 2;
    assert.equal((await vote(gate, held, "kim")).status, "approved");
    time.now += 59 * SECOND;
    assert.equal(await result(refund(5000), { scope }), "done");
    assert.equal((await audit()).find(({ event }) => event === "started").by, "lee, kim");
  });

  test("a signed approval expires, and one rejection ends a request", async () => {
    const { gate, request, result, time } = await setUp({ policy, store: newStore() });
    const { token } = await vote(gate, await request(mail), "kim");
    time.now += 60 * SECOND;
    assert.equal(await result(mail, { token }), "expired");
    const held = await request(refund(5000), { scope });
    await vote(gate, held, "lee");
    await gate.reject(held.id, { by: "ana" });
    await assert.rejects(vote(gate, held, "kim"), { code: "not_pending" });
    assert.equal(await result(refund(5000), { scope }), "rejected");
  });

  test("votes that arrive at once all count", async () => {
    const { gate, request, result } = await setUp({ policy, store: newStore() });
    const held = await request(refund(5000), { scope });
    const answers = await Promise.all(["lee", "kim"].map((by) => vote(gate, held, by)));
    assert.deepEqual(answers.map(({ status }) => status).sort(), ["approved", "pending"]);
    assert.equal(await result(refund(5000), { scope }), "done");
  });

  test("a gate that has the secret and a policy of its own cannot approve for this one", async () => {
    const honest = await setUp({ policy, store: newStore() });
    const eve = ed25519();
    for (const [n, rogue] of [{}, { approvers: { lee: eve.key } }].entries()) {
      const { gate, request } = await setUp({ store: honest.store, policy: { ...rogue, unknown: "confirm" } });
      const { token } = await vote(gate, await request(refund(n), { scope }), "lee", eve.sign);
      assert.equal(await honest.result(refund(n), { scope, token }), "pending");
    }
    assert.deepEqual(honest.ran, []);
  });

  test("a higher quorum beats an earlier approval, whose signature still counts", async () => {
    const before = await setUp({ policy, store: newStore() });
    const held = await before.request(refund(500), { scope });
    const { token } = await vote(before.gate, held, "lee");
    const after = await setUp({ store: before.store, policy: { approvers, tools: { refund: { quorum: 2 } } } });
    assert.equal(await after.result(refund(500), { scope, token }), "pending");
    // Deciding needs no policy.
    const { gate } = await setUp({ store: before.store, policy: {} });
    assert.equal((await vote(gate, held, "ana")).status, "approved");
    assert.equal(await after.result(refund(500), { scope, token }), "done");
  });

  test("a key that has been removed no longer counts", async () => {
    const before = await setUp({ policy, store: newStore() });
    await vote(before.gate, await before.request(mail, { scope }), "lee");
    const after = await setUp({
      store: before.store,
      policy: { ...policy, approvers: { ...approvers, lee: leesPhone.key } },
    });
    const held = await after.request(mail, { scope });
    await assert.rejects(vote(before.gate, held, "lee"), { code: "bad_signature" });
  });

  test("ask stays open while others sign", async () => {
    const { gate, result } = await setUp({ policy, store: newStore() });
    let asked = 0;
    async function ask(request, { signal }) {
      asked++;
      await vote(gate, request, "lee");
      await gate.review(request.id);
      assert.equal(signal.aborted, false);
      return { approved: true, by: "kim", sign: people.kim.sign };
    }
    assert.deepEqual([await result(refund(5000), { ask }), asked], ["done", 1]);
  });
});

test("a signature holds for one request and one approver", async () => {
  const { gate, request } = await setUp({ policy });
  const [one, other] = [await request(mail), await request(mail)];
  const { message } = await gate.challenge(one.id, { by: "lee", digest: one.digest });
  const signature = await people.lee.sign(message);
  await assert.rejects(
    vote(gate, other, "lee", () => signature),
    { code: "bad_signature" },
  );
  await assert.rejects(
    vote(gate, one, "ana", () => people.ana.sign(message)),
    { code: "bad_signature" },
  );
  await assert.rejects(
    vote(gate, one, "lee", () => "text"),
    { code: "invalid_option" },
  );
  await assert.rejects(vote(gate, { ...one, digest: "0".repeat(64) }, "lee", assert.fail), { code: "digest_mismatch" });
  assert.equal((await vote(gate, one, "lee", () => signature)).status, "approved");
});

test("a key of small order signs nothing", async () => {
  const identity = Buffer.from([1, ...Array(31).fill(0)]);
  const { gate, request } = await setUp({
    policy: { unknown: "confirm", approvers: { eve: `ed25519:${identity.toString("base64url")}` } },
  });
  const universal = Buffer.concat([identity, Buffer.alloc(32)]);
  await assert.rejects(
    vote(gate, await request(mail), "eve", () => universal),
    { code: "bad_signature" },
  );
});

for (const [fault, message] of [
  [{ challenge: "AAAA" }, /another decision/],
  [{ origin: "https://inbox.example.test.evil.test" }, /another origin/],
  [{ origin: "http://inbox.example.test" }, /another origin/],
  [{ type: "webauthn.create" }, /not an assertion/],
  [{ crossOrigin: true }, /frame/],
  [{ rpId: "evil.test" }, /another relying party/],
  [{ flags: 1 }, /did not verify its user/],
  [{ flags: 4 }, /present/],
]) {
  test(`a passkey with ${JSON.stringify(fault)} is refused`, async () => {
    const { gate, request } = await setUp({ policy });
    await assert.rejects(vote(gate, await request(mail), "kim", people.kim.signWith(fault)), {
      code: "bad_signature",
      message,
    });
  });
}

test("a demand applies in doubt, also beside a looser rule", async () => {
  const anything = { when: { amount: "any", currency: "any", order: "any" } };
  for (const tool of [
    { rules: [large] },
    { rules: [{ ...anything, lane: "allow" }, large] },
    { lane: "deny", rules: [{ ...anything, lane: "confirm" }, large] },
  ]) {
    const { gate, request } = await setUp({ policy: { approvers, tools: { refund: tool } } });
    for (const amount of ["5000", undefined, [1, 5000]])
      assert.equal((await gate.review((await request(refund(amount))).id)).remaining, 2);
  }
});

test("the demands of a tool and its rules add up", async () => {
  const tools = { refund: { approvers: ["lee"], rules: [{ ...large, approvers: ["kim", "ana"], quorum: 1 }] } };
  const { gate, request } = await setUp({ policy: { approvers, tools } });
  await assert.rejects(vote(gate, await request(refund(5)), "kim"), { code: "not_an_approver" });
  const held = await request(refund(5000));
  for (const by of ["kim", "ana"]) assert.equal((await vote(gate, held, by)).status, "pending");
  assert.equal((await vote(gate, held, "lee")).status, "approved");
});

for (const [wrong, message] of [
  [{ approvers: {} }, /approvers: expected at least one/],
  [{ approvers: { lee: people.ana.key, ana: people.ana.asInfo } }, /approvers.lee: this key is also listed for "ana"/],
  [{ approvers: { lee: people.lee.key, Lee: people.ana.key } }, /too like/],
  [{ approvers: { lee: "ed25519:AAAA" } }, /approvers.lee: expected an Ed25519 public key/],
  [{ approvers: { kim: people.kim.key.replace(":example.test:", ":ample.test:") } }, /within the relying party/],
  [{ tools: { t: { quorum: 2 } } }, /tools.t.quorum: .* which is 0/],
  [{ approvers, tools: { t: { quorum: 0 } } }, /tools.t.quorum/],
  [{ approvers, tools: { t: { approvers: [] } } }, /tools.t.approvers/],
  [{ approvers, tools: { t: { approvers: ["lee", "lee"], quorum: 2 } } }, /which is 1/],
  [{ approvers, tools: { t: { approvers: ["eve"] } } }, /"eve" is not among/],
  [{ approvers, tools: { t: { rules: [{ ...large, lane: "allow" }] } } }, /only to the confirm lane/],
  [{ approvers: undefined }, /approvers/],
  [{ maxPending: 0 }, /maxPending/],
]) {
  test(`a policy is refused: ${message.source}`, () =>
    assert.rejects(setUp({ policy: wrong }), { code: "invalid_policy", message }));
}

test("a rule can demand that a value be typed", async () => {
  const tools = {
    pay: { retype: "to", rules: [{ when: { amount: { min: 1000 } }, lane: "confirm", retype: "amount" }] },
    web: { inspect: "http", retype: "body.sum" },
  };
  const { gate, request, store } = await setUp({ policy: { tools } });
  const answer = async (tool, args, typed) => {
    const { id, digest } = await request({ tool, args });
    return gate.approve(id, { by: "lee", digest, typed }).then(
      ({ status }) => status,
      ({ code }) => code,
    );
  };
  for (const [args, typed, isRight] of [
    [{ to: "ana", amount: 1200.5 }, { to: " ana", amount: "1200.50" }, true],
    [{ to: "ana", amount: 1200.5 }, { to: "ana", amount: "120.05" }, false],
    [{ to: "ana", amount: 1200.5 }, { to: "ana" }, false],
    [{ to: "ana", amount: 5 }, undefined, false],
    [{ to: "ana", amount: 5 }, { to: "ana" }, true],
    [{ to: "аna", amount: 5 }, { to: "ana" }, false],
    [{ to: "007", amount: 5 }, { to: "7" }, false],
    [{ to: ["ana", "eve"], amount: 5 }, { to: "ana" }, false],
    [{ to: ["ana", "eve"], amount: 5 }, { to: "ana, eve" }, true],
    [{ amount: 5 }, { to: "" }, false],
    [{ amount: 5 }, { to: "pay" }, true],
  ])
    assert.equal(
      await answer("pay", args, typed),
      isRight ? "approved" : "typed_mismatch",
      JSON.stringify([args, typed]),
    );
  const form = (body) => ({ method: "POST", url: "https://a.test/", body });
  assert.equal(await answer("web", form("sum=9"), { "body.sum": "9" }), "approved");
  assert.equal(await answer("web", form("sum=9&sum=9000"), { "body.sum": "9" }), "typed_mismatch");

  const lax = await setUp({ store, policy: { unknown: "confirm" } });
  const action = { tool: "pay", args: { to: "ana", amount: 5 } };
  const held = await request(action, { token: await lax.approved(action) });
  assert.deepEqual((await gate.review(held.id)).retype, [{ field: "to", prompt: "Type the value of to" }]);
});

test("an RS256 passkey approves, and a weak or another RSA key does not", async () => {
  const keys = { lee: passkey("rsa"), kim: passkey("rsa", 3072) };
  const approvers = { lee: keys.lee.key, kim: keys.kim.key };
  const { gate, request, result } = await setUp({ policy: { approvers, tools: { send_email: { quorum: 2 } } } });
  const held = await request(mail, { scope });
  const cutShort = (message) => ({ ...keys.lee.sign(message), signature: Buffer.from([1]) });
  for (const sign of [keys.kim.sign, cutShort, keys.lee.signWith({ flags: 1 })])
    await assert.rejects(vote(gate, held, "lee", sign), { code: "bad_signature" });
  for (const by in keys) await vote(gate, held, by, keys[by].sign);
  assert.equal(await result(mail, { scope }), "done");
  await assert.rejects(setUp({ policy: { approvers: { lee: passkey("rsa", 1024).key } } }), /2048 to 4096 bits/);
});
