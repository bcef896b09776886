import { misuse } from "../errors.js";
import type { Awaitable } from "../stores/store.js";
import type { ModuleName, Platform } from "./core.js";

export interface Host extends Omit<Platform, "wasm"> {
  /** Gives `confirmgate/NAME.wasm`. It is asked for `core`, and for another only when that is needed. */
  wasm(name: ModuleName): Awaitable<WebAssembly.Module | Uint8Array | ArrayBuffer | Response>;
}

const platforms = new WeakMap<Host, Platform>();

/** Compiles each module once for all the gates of a host. */
export function platformOf(host: Host): Platform {
  if (typeof host?.wasm !== "function")
    throw misuse("the second argument needs wasm, a function that gives a module by its name");
  const modules: Partial<Record<ModuleName, WebAssembly.Module>> = {};
  async function compile(name: ModuleName): Promise<WebAssembly.Module> {
    const given = await host.wasm(name);
    if (given instanceof WebAssembly.Module) return given;
    const response = given as Response;
    if (response?.ok === false)
      throw misuse(`${name}.wasm could not be fetched from ${response.url}: status ${response.status}`);
    return WebAssembly.compile(response?.ok ? await response.arrayBuffer() : (given as ArrayBuffer));
  }
  const platform = platforms.get(host) ?? { ...host, wasm: async (name) => (modules[name] ??= await compile(name)) };
  platforms.set(host, platform);
  return platform;
}
