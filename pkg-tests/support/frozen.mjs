// What the frozen stores in `fixtures/` hold. It runs in Node and in a page.

export const NOW = 1_800_000_000_000;
export const secret = "the secret of the frozen stores, which guards nothing";
export const pay = (amount, note = "für") => ({ tool: "pay", args: { to: "ana@example.test", amount, note } });

export function policyWith(approvers) {
  const rules = [
    { when: { amount: { max: 20 }, to: "any", note: "any" }, lane: "allow" },
    { when: { amount: { min: 1000 } }, lane: "confirm", quorum: 2, retype: "amount" },
  ];
  return { approvers, tools: { look: "read", pay: { rules } } };
}

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** Everything that a gate can read without changing it. */
export async function contentsOf(gate) {
  const pending = await all(gate.pending());
  const reviews = await Promise.all(pending.map(({ id }) => gate.review(id)));
  return {
    entries: await all(gate.audit()),
    verified: await gate.verifyAudit(),
    pending,
    unknown: await all(gate.unknown()),
    reviews: reviews.map(({ remaining, quorums, earlier, fields }) => ({
      remaining,
      quorums,
      fate: earlier?.fate ?? null,
      before: fields.map(({ before }) => before ?? null),
    })),
  };
}

/** Puts a request into every state. `sign` is lee's. */
export async function populate(gate, sign) {
  const hold = async (action, options) => (await gate.run(action, (args) => args, options)).request;
  const approve = async ({ id, digest, args }) =>
    (await gate.approve(id, { by: "lee", digest, sign, typed: { amount: `${args.amount}` } })).token;
  const tokens = {
    approved: await approve(await hold(pay(100))),
    spent: await approve(await hold(pay(101))),
    started: await approve(await hold(pay(102))),
  };
  await gate.run(pay(101), () => {}, { token: tokens.spent });
  await new Promise((started) => gate.run(pay(102), () => new Promise(started), { token: tokens.started }));
  await gate.run({ tool: "look" }, () => {});
  await gate.run(pay(5), () => {}, { scope: "a", callId: "allowed" });
  await gate.reject((await hold(pay(103), { scope: "a" })).id, { by: "kim", reason: "nö" });
  await approve(await hold(pay(5000, "long ".repeat(200)), { scope: "a", requester: "ana", purpose: "rent" }));
  const { id, digest } = await hold(pay(104), { scope: "b" });
  await gate.edit(id, { by: "lee", digest, args: pay(50).args });
  return { tokens, contents: await contentsOf(gate) };
}

/** What the gate answers to the calls that `populate` left behind. */
export async function answersOf(gate, tokens) {
  const calls = [
    ...[tokens.approved, tokens.spent, tokens.started].map((token, n) => [pay(100 + n), { token }]),
    [pay(5), { scope: "a", callId: "allowed" }],
    [pay(5), { scope: "a" }],
    [pay(103), { scope: "a" }],
    [pay(104), { scope: "b" }],
  ];
  const answers = [];
  for (const [action, options] of calls) {
    const { code, status, outcome, edited } = await gate.run(action, (args) => args, options);
    answers.push([code ?? status, outcome, edited?.by].filter(Boolean).join(" "));
  }
  return [...answers, (await gate.verifyAudit()).ok];
}
