import { createGate, type Gate, type GateOptions } from "../../index.js";

/** If the gate cannot be made, its store's connection must not keep the process alive. */
export async function gateOwning(options: GateOptions): Promise<Gate> {
  try {
    return await createGate(options);
  } catch (error) {
    await options.store.close();
    throw error;
  }
}
