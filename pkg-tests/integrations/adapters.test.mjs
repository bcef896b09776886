import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, test } from "node:test";
import { inboxHandler } from "confirmgate/review";
import { newScript, schema, scope } from "../support/agents/common.mjs";
import { FRAMEWORKS } from "../support/agents/index.mjs";
import { newHome } from "../support/command.mjs";
import { all, HOUR, setUp } from "../support/gate.mjs";

const policy = {
  tools: {
    pay: {
      rules: [
        { when: { amount: { max: 20 }, to: "any", currency: "any" }, lane: "allow" },
        { when: { amount: { min: 1e6 } }, lane: "deny", reason: "too much" },
      ],
    },
  },
};
const paid = (amount) => ({ to: "ana", amount, currency: "EUR" });
const call = (id, amount) => ({ id, args: paid(amount) });
const yes = { approved: true };

for (const [framework, load] of Object.entries(FRAMEWORKS)) {
  async function start(streams, steps, given) {
    const [base, script, ran] = [given ?? (await setUp({ policy })), newScript(), []];
    script.steps = steps;
    const agent = await (await load())(base.gate, script, async (args) => `receipt ${ran.push(args)}`, streams);
    return { ...base, ...agent, script, ran };
  }

  for (const streams of [false, true]) {
    describe(`${framework}${streams ? ", streaming" : ""}`, () => {
      async function approvedTurn() {
        const agent = await start(streams, [[call("1", 500)]]);
        const turn = await agent.start();
        assert.deepEqual([turn.asks, agent.ran], [[{ callId: "1", args: paid(500) }], []]);
        assert.equal((await agent.decide(turn, "1", yes)).status, "approved");
        return { ...agent, turn };
      }

      test("resumed twice in turn, it runs once, and the model is told", async () => {
        const { turn, decide, resume, ran, script } = await approvedTurn();
        await resume(turn);
        assert.match(script.heard, /receipt 1/);
        assert.equal((await decide(turn, "1", yes)).status, "closed");
        await resume(turn);
        assert.match(script.heard, /this action already ran/);
        assert.deepEqual(ran, [paid(500)]);
      });

      test("resumed three times at once, it runs once", async () => {
        const { turn, resume, ran } = await approvedTurn();
        await Promise.all([resume(turn), resume(turn), resume(turn)]);
        assert.deepEqual(ran, [paid(500)]);
      });

      test("the model fails after the tool, and the retries do not run it again", async () => {
        const { turn, resume, start, ran, script } = await approvedTurn();
        script.steps = [new Error("overloaded")];
        await assert.rejects(resume(turn), /overloaded/);
        await resume(turn);
        assert.match(script.heard, /this action already ran/);
        Object.assign(script, { steps: [[call("new", 500)]], heard: "" });
        assert.deepEqual((await start()).asks, []);
        assert.match(script.heard, /this action already ran/);
        assert.deepEqual(ran, [paid(500)]);
      });

      test("likewise in the allow lane; and a model that then insists gets a person asked", async () => {
        const {
          start: begin,
          decide,
          resume,
          ran,
          script,
        } = await start(streams, [[call("1", 5)], new Error("overloaded")]);
        await assert.rejects(begin(), /overloaded/);
        for (const id of ["1", "new", "new"]) {
          script.steps = [[call(id, 5)]];
          assert.deepEqual((await begin()).asks, []);
          assert.match(script.heard, /this action already ran/);
        }
        script.steps = [[call("meant", 5)]];
        const turn = await begin();
        assert.deepEqual([turn.asks.length, ran.length], [1, 1]);
        await decide(turn, "meant", yes);
        await resume(turn);
        assert.equal(ran.length, 2);
      });

      test("resumed too early and repeated under a new id, it has one request and runs once", async () => {
        const { start: begin, resume, ran, script, gate, approve } = await start(streams, [[call("1", 500)]]);
        const turn = await begin();
        await resume(turn);
        await approve((await all(gate.pending()))[0]);
        script.steps = [[call("again", 500)]];
        assert.deepEqual([(await begin()).asks, await all(gate.pending()), ran], [[], [], [paid(500)]]);
        await resume(turn);
        assert.match(script.heard, /this action already ran/);
        assert.equal(ran.length, 1);
      });

      test("edited state runs nothing, and cannot be approved for the original", async () => {
        const { turn, resume, ran, script } = await approvedTurn();
        const edited = (turn) => ({ ...turn, state: turn.state.replace(/(amount\\*": ?)500/g, "$1900") });
        assert.notEqual(edited(turn).state, turn.state);
        const heard = await resume(edited(turn)).then(
          () => script.heard,
          ({ message }) => message,
        );
        assert.match(heard, /not the action that was put up for approval|invocation/);
        assert.deepEqual(ran, []);

        const other = await start(streams, [[call("1", 500)]]);
        await assert.rejects(
          other.decide(edited(await other.start()), "1", yes),
          /what was shown is another action|invocation/,
        );
      });

      test("a forged yes and a flipped no run nothing", async () => {
        const { start: begin, decide, resume, ran, script, gate } = await start(streams, [[call("1", 500)]]);
        const turn = await begin();
        await resume(turn);
        await decide(turn, "1", { approved: false, reason: "not her" });
        await resume(turn);
        assert.match(script.heard, /lee rejected this action: not her/);
        // A history that this gate has never seen.
        const stranger = await start(streams, []);
        assert.equal((await stranger.decide(turn, "1", yes)).status, "closed");
        await stranger.resume(turn);
        assert.deepEqual([ran, stranger.ran, await all(gate.pending())], [[], [], []]);
      });

      test("a day later, neither an approval nor a request is good", async () => {
        const { turn, resume, ran, time, script } = await approvedTurn();
        time.now += 23 * HOUR;
        await resume(turn);
        assert.match(script.heard, /the approval has expired/);
        const late = await start(streams, [[call("1", 500)]]);
        const waiting = await late.start();
        late.time.now += 24 * HOUR;
        assert.equal((await late.decide(waiting, "1", yes)).status, "closed");
        await late.resume(waiting);
        assert.deepEqual([ran, late.ran], [[], []]);
      });

      test("two identical parallel calls that are both approved both run", async () => {
        const { start: begin, decide, resume, ran } = await start(streams, [[call("1", 500), call("2", 500)]]);
        for (let turn = await begin(); turn.asks.length > 0; turn = await resume(turn))
          for (const { callId } of turn.asks) await decide(turn, callId, yes);
        assert.deepEqual(ran, [paid(500), paid(500)]);
      });

      test("of two parallel calls, each gets its own answer", async () => {
        const { start: begin, decide, resume, ran, script } = await start(streams, [[call("1", 500), call("2", 600)]]);
        const answers = { 1: { approved: false, reason: "wrong sum" }, 2: yes };
        let turn = await begin();
        // One tool node of LangGraph shows its interrupts one at a time.
        for (; turn.asks.length > 0; turn = await resume(turn, answers))
          for (const { callId } of turn.asks) await decide(turn, callId, answers[callId]);
        assert.deepEqual(ran, [paid(600)]);
        assert.match(script.heard, /wrong sum/);
        assert.match(script.heard, /receipt 1/);
      });

      test("a repeated yes does not reach the next call", async () => {
        const { turn, decide, resume, ran, script } = await approvedTurn();
        script.steps = [[call("2", 600)]];
        const next = await resume(turn);
        assert.deepEqual(next.asks, [{ callId: "2", args: paid(600) }]);
        await decide(turn, "1", yes);
        await resume(next);
        assert.deepEqual(ran, [paid(500)]);
      });

      test("what a schema trims and fills in is shown, and is what runs", async () => {
        const {
          start: begin,
          decide,
          resume,
          ran,
        } = await start(streams, [[{ id: "1", args: { to: "  ana ", amount: 500 } }]]);
        const turn = await begin();
        await decide(turn, "1", yes);
        await resume(turn);
        assert.deepEqual([turn.asks[0].args, ran], [paid(500), [paid(500)]]);
      });

      test("a denied call never pauses, and an edit in the inbox runs in place of the call", async () => {
        const {
          start: begin,
          resume,
          ran,
          script,
          gate,
          approve,
        } = await start(streams, [[call("0", 2e6)], [call("1", 500)]]);
        const turn = await begin();
        assert.match(script.heard, /Not run: too much/);
        const [{ id, digest }] = await all(gate.pending());
        await assert.rejects(gate.edit(id, { by: "lee", digest, args: { amount: "50" } }), { code: "invalid_action" });
        await approve(await gate.edit(id, { by: "lee", digest, args: { to: "ana", amount: 50 } }));
        await resume(turn);
        assert.deepEqual(ran, [paid(50)]);
        assert.match(script.heard, /receipt 1.*amount is now 50/);
      });
    });
  }

  test(`${framework}: approved in the inbox, and resumed in a new process`, async () => {
    const home = newHome(policy);
    const { start: begin, gate } = await start(false, [[call("1", 500)]], await home.agent());
    const [turn, origin] = [await begin(), "https://inbox.example.test"];
    const init = {
      method: "POST",
      headers: { origin, "content-type": "application/json" },
      body: JSON.stringify((await all(gate.pending()))[0]),
    };
    await inboxHandler(gate, { url: origin, authenticate: () => "lee" })(new Request(`${origin}/api/approve`, init));
    const script = join(import.meta.dirname, "../support/agents/resume.mjs");
    assert.deepEqual(
      JSON.parse(
        execFileSync(process.execPath, [script], { env: home.env, input: JSON.stringify({ framework, turn }) }),
      ),
      [paid(500)],
    );
  });
}

test("a tool that the gate cannot hold is refused by name, unless it is a read", async () => {
  const { gate } = await setUp({ policy: { unknown: "confirm", tools: { web_search: "read" } } });
  const [ai, { gateAgents }, langchain, openai] = await Promise.all(
    ["confirmgate/ai", "confirmgate/openai-agents", "confirmgate/langchain", "@openai/agents"].map(
      (name) => import(name),
    ),
  );
  const { checked } = gateAgents(gate, { scope });
  assert.throws(
    () => ai.gateTools(gate, { run_code: { type: "provider" } }, { scope }),
    /"run_code" does not run through the gate/,
  );
  assert.throws(() => checked([openai.codeInterpreterTool()]), /"code_interpreter"/);
  assert.throws(
    () => checked([openai.tool({ name: "own", description: "", parameters: schema, execute() {} })]),
    /"own"/,
  );
  assert.throws(() => langchain.gateTools(gate, [{ type: "code_interpreter" }]), /"code_interpreter"/);
  assert.equal(checked([openai.webSearchTool()]).length, 1);
  assert.throws(() => ai.gateTools(gate, {}, { scope: undefined }), /scope must name the conversation/);
});

test("ai: a tool's own need for approval is kept, and a stream is one execution", async () => {
  const { gate, audit } = await setUp({ policy: { tools: { look: "read" } } });
  const { decide, gateTools } = await import("confirmgate/ai");
  async function* execute({ n }) {
    yield "working";
    assert.equal((await audit()).at(-1).event, "started");
    yield `done ${n}`;
  }
  const { look } = gateTools(gate, { look: { needsApproval: ({ n }) => n > 1, execute } }, { scope });
  const options = { toolCallId: "1", messages: [] };
  assert.deepEqual(
    [await look.needsApproval({ n: 1 }, options), await look.needsApproval({ n: 2 }, options)],
    [false, true],
  );
  await assert.rejects(all(look.execute({ n: 2 }, options)), { code: "pending" });
  await decide(gate, { type: "tool-look", toolCallId: "1", input: { n: 2 } }, { scope, by: "lee", ...yes });
  assert.deepEqual(await all(look.execute({ n: 2 }, options)), ["working", "done 2"]);
  assert.equal((await audit()).at(-1).outcome, "done");
});

test("LangChain: streams, artifacts and errors pass through", async () => {
  const { gate, audit } = await setUp({ policy: { tools: { "*": "read", no: "deny" } } });
  const [{ gateTools }, { tool }] = [await import("confirmgate/langchain"), await import("@langchain/core/tools")];
  const artifact = { schema, responseFormat: "content_and_artifact" };
  async function* stream() {
    yield "working";
    return "done";
  }
  const tools = [
    tool(stream, { name: "a", schema }),
    tool(() => ["text", 7], { name: "b", ...artifact }),
    tool(assert.fail, { name: "no", ...artifact }),
  ];
  const invoke = (one) =>
    gateTools(gate, [one], { scope })[0].invoke({ type: "tool_call", id: one.name, name: one.name, args: paid(1) });
  const [streamed, rich, denied] = await Promise.all(tools.map(invoke));
  assert.deepEqual([streamed.content, rich.artifact, denied.status], ["done", 7, "error"]);
  await assert.rejects(invoke(tool(() => Promise.reject(new RangeError()), { name: "c", schema })), RangeError);
  assert.equal((await audit()).at(-1).error, "RangeError");
});

test("the model learns of an edit, whatever the tool gives", async () => {
  const { tool: langChainTool } = await import("langchain");
  const [ai, langchain] = [await import("confirmgate/ai"), await import("confirmgate/langchain")];
  const ask = ({ id, digest, args }, { gate }) =>
    args.amount === 5 ? { approved: true, by: "lee" } : void gate.edit(id, { by: "lee", digest, args: { amount: 5 } });
  const { gate } = await setUp({ policy: { tools: { pay: "confirm" } }, ask });
  for (const [n, value] of [5, [5], null, [{ type: "text", text: "5" }]].entries()) {
    const execute = (_) => value;
    const { pay } = ai.gateTools(gate, { pay: { execute } }, { scope: `a${n}` });
    const [other] = langchain.gateTools(gate, [langChainTool(execute, { name: "pay", schema: { type: "object" } })], {
      scope: `b${n}`,
    });
    for (const result of [await pay.execute({ amount: 9 }, { toolCallId: "1" }), await other.invoke({ amount: 9 })])
      assert.match(JSON.stringify(result), /amount is now 5/);
  }
});
