// What differs from one JavaScript runtime to another.

import type { KnownTools, SideModule, StartDirectories } from "../../generated/protocol.js";
import { describe, GateError, misuse } from "../errors.js";
import type { Awaitable } from "../stores/store.js";

export type ModuleName = "core" | SideModule;

/** A native hash, which is lent to the core. Its digests are in hex. */
export interface Sha256 {
  whole(bytes: Uint8Array): string;
  start(): { update(bytes: Uint8Array): unknown; digest(encoding: "hex"): string };
}

/** What a host knows of the tools that its gate guards. */
export interface ToolContext {
  /** An entry of the policy that can match none of them is an error. */
  known?: KnownTools;
  /** Gives where an absolute path leads, so that `pathUnder` follows symbolic links. It must not throw. */
  followLinks?(path: string): string | undefined;
  /** Where relative paths start. Give them only if the tools surely see the files that this process does. */
  directories?: StartDirectories;
}

/** Tells `confirmgate/slim` where the wasm modules are. */
export interface Host {
  /** Gives `confirmgate/NAME.wasm`. It is asked for `core`, and for another only when that is needed. */
  wasm(name: ModuleName): Awaitable<WebAssembly.Module | Uint8Array | ArrayBuffer | Response>;
  sha256?: Sha256 | undefined;
  /** The folder of the gate's own files, which the shell inspector protects. */
  home?(): string | undefined;
  /** The variables of the environment that hold one of these, which it protects too. */
  secretVariables?(secrets: Uint8Array[]): string[];
  tools?: ToolContext | undefined;
}

export interface Platform extends Host {
  wasm(name: ModuleName): Promise<WebAssembly.Module>;
}

/** Wasm memory never shrinks, so an instance that has grown past this is replaced once it is idle. */
export const LARGEST_KEPT_MEMORY = 12 << 20;

/** Explains the one failure that a user can do something about. */
export function instantiating<Instance>(make: () => Instance): Instance {
  try {
    return make();
  } catch (cause) {
    const advice =
      cause instanceof RangeError
        ? ". Each WebAssembly instance reserves 10 GB of addresses, though it uses little memory. Raise `ulimit -v`, or start Node with --disable-wasm-trap-handler"
        : "";
    throw new GateError("core_failed", `the core could not be started: ${describe(cause)}${advice}`, { cause });
  }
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
