// What a call finds when it comes back: after its floor has gone, after its request has ended, or under a reused id.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
// OpenAI Agents takes a transform only from version 3.
import { z } from "zod/v3";
import { newScript } from "../support/agents/common.mjs";
import { FRAMEWORKS } from "../support/agents/index.mjs";
import { all, HOUR, setUp } from "../support/gate.mjs";
import { corpus, needsCorpora } from "../support/needs.mjs";

const args = { to: "ana", amount: 5, currency: "EUR" };
const yes = { approved: true };
const floor = { lane: "confirm", reason: "a new user" };

/** The ways in which a request ends without an approval, each with what the model then reads. */
const ENDINGS = {
  rejected: [({ gate }, { id }) => gate.reject(id, { by: "lee" }), /lee rejected/],
  withdrawn: [({ gate }, { id }) => gate.withdraw(id, "the user left"), /Ask for a new approval/],
  expired: [({ time }) => Object.assign(time, { now: time.now + 2 * HOUR }), /Ask for a new approval/],
};

const READS = /^(get_|search_|list_|calculate$|think$)/;

/** Of each conversation, the calls that share their id with a side effect. */
function conversationsWithReusedIds() {
  const lines = readFileSync(corpus("tau-bench/airline-calls.jsonl"), "utf8").trim().split("\n");
  const sharesId = (one, other) =>
    one !== other && one.id === other.id && !(READS.test(one.tool) && READS.test(other.tool));
  const reusing = (calls) => calls.filter((one) => calls.some((other) => sharesId(one, other)));
  return lines.map((line) => reusing(JSON.parse(line).calls)).filter((calls) => calls.length > 0);
}

for (const [framework, load] of Object.entries(FRAMEWORKS)) {
  async function start(tools, steps, setup) {
    const notified = [];
    const base = await setUp({ policy: { tools }, notify: (review) => notified.push(review) });
    const script = Object.assign(newScript(), { steps });
    const execute = async (given) => `receipt ${base.ran.push(given)}`;
    const newAgent = async (setup) => (await load())(base.gate, script, execute, false, setup);
    const agent = await newAgent(setup);
    return { ...base, ...agent, newAgent, script, notified, turn: await agent.start() };
  }

  describe(framework, () => {
    test("a read that a floor has held stays held when it is resumed without one", async () => {
      for (const [name, [end, heard]] of Object.entries({ ...ENDINGS, undecided: [() => {}] })) {
        const first = await start({ pay: "read" }, [[{ id: "1", args }]], { options: { floor } });
        await end(first, (await all(first.gate.pending()))[0]);
        await (await first.newAgent()).resume(first.turn);
        assert.deepEqual(first.ran, [], name);
        if (heard) assert.match(first.script.heard, heard);
      }
    });

    test("resumed after its request has ended, a call is told so and asks nobody", async () => {
      for (const [name, [end, heard]] of Object.entries(ENDINGS)) {
        const agent = await start({ pay: "confirm" }, [[{ id: "1", args }]]);
        await end(agent, (await all(agent.gate.pending()))[0]);
        const { asks } = await agent.resume(agent.turn);
        assert.match(agent.script.heard, heard);
        assert.deepEqual(
          [asks, agent.ran, await all(agent.gate.pending()), agent.notified.length],
          [[], [], [], 1],
          name,
        );
      }
    });

    test("a schema may give a Date, in a read, an approval and an edit", async () => {
      const when = z.string().transform((text) => new Date(text));
      const schemas = { look: z.object({ when }), book: z.object({ when }) };
      const on = (day) => ({ when: `2027-03-0${day}T00:00:00.000Z` });
      const steps = ["look", "book", "book"].map((name, n) => [{ id: `${n}`, name, args: on(n + 1) }]);
      const { turn, decide, resume, gate, approve, ran } = await start({ look: "read", book: "confirm" }, steps, {
        schemas,
      });
      assert.equal((await decide(turn, "1", yes)).status, "approved");
      const next = await resume(turn);
      const [{ id, digest }] = await all(gate.pending());
      await approve(await gate.edit(id, { by: "lee", digest, args: on(9) }));
      await resume(next);
      assert.deepEqual(
        ran,
        [1, 2, 9].map((day) => ({ when: new Date(on(day).when) })),
      );
    });

    test("a new action under a finished call's id is asked about, and runs", async () => {
      const later = { ...args, amount: 6 };
      const {
        turn,
        decide,
        resume,
        start: begin,
        script,
        ran,
      } = await start({ pay: "confirm" }, [[{ id: "1", args }]]);
      await decide(turn, "1", yes);
      await resume(turn);
      script.steps = [[{ id: "1", args: later }]];
      const next = await begin();
      assert.deepEqual(next.asks, [{ callId: "1", args: later }]);
      await decide(next, "1", yes);
      await resume(next);
      assert.deepEqual(ran, [args, later]);
    });

    test("recorded conversations that reuse call ids run each of their actions", needsCorpora, async () => {
      const conversations = conversationsWithReusedIds();
      assert.ok(conversations.length >= 5);
      for (const calls of conversations) {
        const names = [...new Set(calls.map(({ tool }) => tool))];
        const lanes = Object.fromEntries(names.map((name) => [name, READS.test(name) ? "read" : "confirm"]));
        const schemas = Object.fromEntries(names.map((name) => [name, z.object({ json: z.string() })]));
        const { start: begin, decide, resume, script, ran } = await start(lanes, [], { schemas });
        const seen = new Set();
        for (const { id, tool, argsJson: json } of calls) {
          const before = ran.length;
          script.steps = [[{ id, name: tool, args: { json } }]];
          const turn = await begin();
          if (turn.asks.length > 0) await decide(turn, id, yes).then(() => resume(turn));
          // The repeat of a side effect that has just run is answered without running it.
          if (READS.test(tool) || !seen.has(tool + json)) assert.deepEqual(ran.slice(before), [{ json }], script.heard);
          seen.add(tool + json);
        }
      }
    });
  });
}
