import type { Host } from "../slim.js";

declare const Deno: { permissions: { querySync(wanted: object): { state: string } } } | undefined;

/** What a runtime with Node's modules can lend. They are asked for when needed, which keeps them from bundlers. */
export const lent: Omit<Host, "wasm"> = {
  sha256: () => process.getBuiltinModule("node:crypto").createHash("sha256"),
  home() {
    const isAllowed =
      typeof Deno === "undefined" ||
      Deno.permissions.querySync({ name: "env", variable: "CONFIRMGATE_HOME" }).state === "granted";
    return (isAllowed && process.env.CONFIRMGATE_HOME) || undefined;
  },
};
