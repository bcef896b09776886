import type { ToolContext } from "../wasm/platform.js";

/** Every request of a page is a call of the one tool, so an entry for any other is a mistake. */
export const EXTENSION_TOOLS: ToolContext = { known: { names: ["fetch"], isComplete: true } };
