import { createGate, type Gate, type GateOptions } from "../../index.js";
import { fileHost } from "../../runtimes/file.js";
import { createGate as createOn } from "../../slim.js";
import type { ToolContext } from "../../wasm/platform.js";

/** Makes a gate that owns its store. If that fails, the store's connection must not keep the process alive. */
export async function gateOwning(options: GateOptions, tools?: ToolContext): Promise<Gate> {
  try {
    return await (tools ? createOn(options, { ...fileHost, tools }) : createGate(options));
  } catch (error) {
    await options.store.close();
    throw error;
  }
}
