import { DurableObject } from "cloudflare:workers";
import * as api from "confirmgate";
import { storeChecks } from "confirmgate/conformance";
import { durableObjectStore } from "confirmgate/durable-object";
import { suite } from "./suite.mjs";

export class Keeper extends DurableObject {
  check(name) {
    return storeChecks.find((check) => check.name === name).run(() => durableObjectStore(this.ctx.storage));
  }

  /** Each call has a gate of its own, as after an eviction. */
  async pay(isApproving) {
    const store = durableObjectStore(this.ctx.storage);
    const gate = await api.createGate({
      policy: { tools: { pay: "confirm" } },
      store,
      secret: "the secret of a Durable Object in a test",
    });
    const { status, code, request } = await gate.run({ tool: "pay" }, () => {}, { scope: "chat", callId: "1" });
    if (isApproving) await gate.approve(request.id, { by: "lee", digest: request.digest });
    return code ?? status;
  }
}

export default {
  async fetch(request, { KEEPERS }) {
    const { check, pay } = Object.fromEntries(new URL(request.url).searchParams);
    const work = check
      ? KEEPERS.getByName(check).check(check)
      : pay
        ? KEEPERS.getByName("pay").pay(pay === "approve")
        : suite(api);
    return new Response(
      await work.then(
        (result) => result ?? "passed",
        (error) => error.stack,
      ),
    );
  },
};
