// A page that calls `gate.fetch`.

import { createGate, memoryStore } from "confirmgate";

let gate;

globalThis.start = async (policy) => {
  gate = await createGate({ policy, store: memoryStore() });
};

/** It approves a request that is held, and gives its token. */
globalThis.call = (...input) =>
  gate.fetch(...input).then(
    ({ status, redirected, url, type }) => ({ status, redirected, url, type }),
    async ({ name, code, message, outcome }) => {
      const request = outcome?.request;
      const approval = request && (await gate.approve(request.id, { by: "lee", digest: request.digest }));
      return { name, code, message, token: approval?.token };
    },
  );
