import type { Host } from "../slim.js";

declare const Deno: { permissions: { querySync(wanted: object): { state: string } } } | undefined;

const OWN = /^CONFIRMGATE_(SECRET|STORE|KEY_PASSPHRASE)$/;

const mayRead = (variable?: string) =>
  typeof Deno === "undefined" || Deno.permissions.querySync({ name: "env", variable }).state === "granted";

let loaded: typeof import("node:crypto") | undefined;

function nodeCrypto() {
  loaded ??= process.getBuiltinModule("node:crypto");
  return loaded;
}

/** What a runtime with Node's modules can lend. They are asked for when needed, which keeps them from bundlers. */
export const lent: Omit<Host, "wasm"> = {
  sha256: {
    whole: (bytes) => nodeCrypto().hash("sha256", bytes, "hex"),
    start: () => nodeCrypto().createHash("sha256"),
  },
  home: () => (mayRead("CONFIRMGATE_HOME") && process.env.CONFIRMGATE_HOME) || undefined,
  secretVariables(secrets) {
    const { Buffer } = process.getBuiltinModule("node:buffer");
    const spellings = secrets.flatMap((secret) =>
      (["utf8", "hex", "base64", "base64url"] as const).map((encoding) => Buffer.from(secret).toString(encoding)),
    );
    const isSecret = ([name, value]: [string, string | undefined]) =>
      value && (OWN.test(name) || spellings.some((spelling) => value.includes(spelling)));
    return Object.entries(mayRead() ? process.env : {})
      .filter(isSecret)
      .map(([name]) => name);
  },
};
