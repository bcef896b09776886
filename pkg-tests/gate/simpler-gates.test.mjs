// Faults that simpler gates have.

import assert from "node:assert/strict";
import { test } from "node:test";
import { all, mail, setUp } from "../support/gate.mjs";

const withArgs = (args) => ({ ...mail, args });

test("nested fields are in the hash", async () => {
  const { approved, result } = await setUp();
  const token = await approved(withArgs({ order: { to: "ana" } }));
  assert.equal(await result(withArgs({ order: { to: "bo" } }), { token }), "action_mismatch");
});

test("no value can pass for a separator", async () => {
  const { gate } = await setUp();
  for (const joint of ["|", ":", ",", "\n", "\0", '","b":"']) {
    const actions = [
      withArgs({ a: `x${joint}y`, b: "z" }),
      withArgs({ a: "x", b: `y${joint}z` }),
      withArgs([`x${joint}y`]),
      withArgs(["x", "y"]),
    ];
    assert.equal(new Set(actions.map(gate.digest)).size, 4);
  }
});

test("a mail tool that says GET is still a mail tool", async () => {
  const { result } = await setUp();
  assert.equal(
    await result({ ...withArgs({ method: "GET", url: "https://example.test/" }), method: "GET", lane: "read" }),
    "pending",
  );
});

test("an unknown tool or method is not a read", async () => {
  const { result } = await setUp();
  for (const tool of ["wire_money", "READ_FILE", "read_file ", "constructor", "__proto__", "fetch"]) {
    assert.equal(await result({ tool, args: { method: "GET", url: "https://example.test/" } }), "unknown_tool");
  }
  for (const method of ["PURGE", "GETS", "GET ", "", undefined, ["GET"]]) {
    assert.equal(await result({ tool: "web_fetch", args: { method, url: "https://example.test/" } }), "pending");
  }
});

test("the arguments cannot approve", async () => {
  const { approved, result } = await setUp();
  const token = await approved(mail);
  assert.equal(
    await result({ ...withArgs({ ...mail.args, userApproved: true, token }), userApproved: true, token }),
    "pending",
  );
});

test("arguments that change between check and use do not reach the tool", async () => {
  const { gate, approved, run, ran } = await setUp();
  const args = { to: ["ana"] };
  const running = run(withArgs(args), { token: await approved(withArgs(args)) });
  args.to.push("bo");
  await running;

  let reads = 0;
  const shifty = {
    get to() {
      return reads++ === 0 ? "ana" : "bo";
    },
  };
  await run(withArgs(shifty), { token: await approved(withArgs({ to: "ana" })) });

  const ask = (request) => {
    request.args.to = "bo";
    return { approved: true, by: "lee" };
  };
  await run(withArgs({ to: "ana" }), { ask });
  assert.deepEqual(ran, [{ to: ["ana"] }, { to: "ana" }, { to: "ana" }]);

  (await run(mail)).request.args.to = "bo";
  assert.deepEqual((await all(gate.pending()))[0].args, mail.args);
});

test("a getter cannot swap the action by calling the gate", async () => {
  const { gate, run } = await setUp();
  const args = {
    get to() {
      return gate.digest(mail);
    },
  };
  const { request } = await run({ tool: "send_email", args });
  assert.deepEqual(request.args, { to: gate.digest(mail) });
  assert.equal(request.digest, gate.digest({ tool: "send_email", args: request.args }));
});

test("a stored denial cannot be edited into an approval", async () => {
  const { gate, store, request } = await setUp();
  const { id } = await request(mail, { scope: "a", callId: "c" });
  await gate.reject(id, { by: "lee" });
  const [{ value }] = store.load([id], false);
  const rejected = value.slice();
  // Wherever the row says its state and the vote, some pair of these changes makes both say "approved".
  const places = [...rejected.keys()].filter((place) => rejected[place] <= 2);
  const codes = new Set();
  for (const state of places.filter((place) => rejected[place] === 2)) {
    for (const vote of places) {
      const forged = rejected.with(state, 1).with(vote, 1);
      const load = (keys, withArgs) =>
        store
          .load(keys, withArgs)
          .map((row) =>
            row?.next?.key === id ? { ...row, next: { key: id, row: { ...row.next.row, value: forged } } } : row,
          );
      const { run } = await setUp({ store: { ...store, load, commit: () => "stored" } });
      codes.add((await run(mail, { scope: "a", callId: "c" })).code);
    }
  }
  assert.ok(codes.has("bad_signature"));
  assert.deepEqual(
    [...codes].filter((code) => !/^(bad_signature|rejected|action_mismatch)$/.test(code)),
    [],
  );
});

test("stored arguments cannot be edited to mislead the approver", async () => {
  const { gate, store, request } = await setUp();
  const { id } = await request(mail);
  const [{ args }] = store.load([id], true);
  args[args.length - 1] ^= 1;
  assert.deepEqual(await all(gate.pending()), []);
});
