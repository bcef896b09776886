// The gate's promises, kept on the store.

import type { Approval, AuditEntry, AuditPage, CallOptions, Filter, Gate, Outcome, Pending } from "../../index.js";
import { all, type Checks, HOUR, range, same } from "./support.js";

const act = (n: unknown) => ({ tool: "act", args: { n } });
const resultOf = (outcome: Outcome) => (outcome.status === "blocked" ? outcome.code : outcome.status);
const hold = async (gate: Gate, n: unknown, options?: CallOptions) =>
  ((await gate.run(act(n), () => {}, options)) as Pending).request;
const approve = (gate: Gate, { id, digest }: Pending["request"]): Promise<Approval> =>
  gate.approve(id, { by: "lee", digest });

export const promises: Checks = {
  async "gates that start at once and race for approvals start each once"({ gate }) {
    const gates = await Promise.all(range(4).map(() => gate()));
    const ran: number[] = [];
    const cycle = async (n: number) => {
      const options = n % 3 ? { scope: `scope ${n % 5}`, callId: n % 3 === 1 ? `${n}` : undefined } : {};
      const { token } = await approve(gates[(n + 1) % 4] as Gate, await hold(gates[n % 4] as Gate, n, options));
      await Promise.all(gates.map((one) => one.run(act(n), () => ran.push(n), options.scope ? options : { token })));
    };
    await Promise.all(range(30).map(cycle));
    same(
      ran.sort((a, b) => a - b),
      range(30),
      "executions",
    );
    same((await (gates[0] as Gate).verifyAudit()).ok, true, "the audit verifies");
  },

  async "a rejection by one gate binds another that had seen the request"({ gate }) {
    const [one, other] = [await gate(), await gate()];
    const request = await hold(one, 1, { scope: "a" });
    same(await all(other.pending()), [request], "pending requests");
    await other.reject(request.id, { by: "kim" });
    same(await approve(one, request).catch(({ code }) => code), "not_pending", "a late approval");
    same(resultOf(await one.run(act(1), () => {}, { scope: "a" })), "rejected", "the call");
  },

  async "the allow lane's cap holds across gates"({ gate }) {
    const gates = [await gate(), await gate()];
    const calls = range(30).map((n) => gates[n % 2]?.run({ tool: "small", args: { n } }, () => {}, { scope: "a" }));
    same((await Promise.all(calls)).filter((outcome) => outcome?.status === "done").length, 20, "allowed calls");
  },

  async "a waiting call wakes when another gate approves"({ gate }) {
    const [one, other] = [await gate(), await gate()];
    const ask = async (request: Pending["request"]) => void (await approve(other, request));
    same(resultOf(await one.run(act("é\0😀"), () => {}, { ask })), "done", "the call");
  },

  async "an action with no result is listed, and an operator can settle it"({ gate }) {
    const [one, other] = [await gate(), await gate()];
    const request = await hold(one, 1);
    const { token } = await approve(one, request);
    const retry = async () => ((await other.run(act(1), () => {}, { token })) as { outcome?: string }).outcome;
    await one.run(
      act(1),
      async () => {
        same(
          [(await all(other.unknown())).map(({ id }) => id), await retry()],
          [[request.id], "unknown"],
          "while it runs",
        );
        await other.resolve(request.id, { by: "kim", outcome: "failed" });
      },
      { token },
    );
    same([await all(other.unknown()), await retry()], [[], "failed"], "once settled");
  },

  async "lists show one scope, tool or requester"({ gate }) {
    const one = await gate();
    const requests = [
      await hold(one, 1, { scope: "a", requester: "bot" }),
      await hold(one, 2, { scope: "b", requester: "bot" }),
      await hold(one, 3, { scope: "a" }),
    ];
    const ids = async (filter: Filter) =>
      (await all(one.pending(filter))).map(({ id }) => requests.findIndex((request) => request.id === id));
    const filters = [
      { scope: "a" },
      { requester: "bot", tool: "act" },
      { scope: "a", requester: "bot" },
      { tool: "small" },
    ];
    same(await Promise.all(filters.map(ids)), [[0, 2], [0, 1], [0], []], "requests");
    same((await one.queue({ scope: "b" })).total, 1, "the count");
  },

  async "entries come in order, and are searched newest first"({ gate }) {
    const one = await gate();
    const scopes = range(60).map((n) => `${n % 3 ? "other" : "Wanted_%"} ${n}`);
    for (const scope of scopes) await one.run({ tool: "small" }, () => {}, { scope });
    const listed = (entries: AuditEntry[]) => entries.map(({ scope, event }) => `${scope} ${event}`);
    const expected = scopes.flatMap((scope) => [`${scope} started`, `${scope} finished`]);
    same(listed(await all(one.audit())), expected, "entries");
    const found: AuditEntry[] = [];
    let page: AuditPage | undefined;
    do {
      page = await one.searchAudit({ text: "wANTED_%", limit: 7, cursor: page?.cursor });
      found.push(...page.entries);
    } while (page.cursor);
    same(listed(found), expected.filter((line) => line.startsWith("Wanted")).reverse(), "matches");
    same((await one.searchAudit({ cursor: "'nonsense" })).entries, [], "matches after a cursor that is none");
  },

  async "old entries are cut behind a mark, and the rest verifies"({ gate, time }) {
    const options = { policy: { tools: { small: "allow" }, auditSeconds: 3600 } } as const;
    const fill = async (count: number) => {
      const one = await gate(options);
      await Promise.all(
        range(count).map((n) => one.run({ tool: "small" }, () => {}, { scope: `${time.now} ${n}`.padEnd(900) })),
      );
      await one.close();
    };
    await fill(60);
    for (let hour = 0; hour < 3; hour++) {
      time.now += HOUR;
      await fill(1);
    }
    const last = await gate(options);
    const report = await last.verifyAudit();
    same(
      report.ok && report.entries < 122 && report.entries >= 2,
      true,
      `a shorter audit verifies (${JSON.stringify(report)})`,
    );
  },
};
