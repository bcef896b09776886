import type { Host } from "../slim.js";
import { lent } from "./server.js";

export const fileHost: Host = {
  ...lent,
  wasm: (name) =>
    new WebAssembly.Module(process.getBuiltinModule("node:fs").readFileSync(new URL(`${name}.wasm`, import.meta.url))),
};
