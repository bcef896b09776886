// The hook's way to the core's guard.

import type { GuardAnswer, GuardFacts } from "../../generated/protocol.js";
import type { Action } from "../types.js";

/** It is registered, since the hook is bundled apart from the gate. */
export const GUARD = Symbol.for("confirmgate.guard");

/** What every gate has besides its public calls. */
export interface Guarding {
  [GUARD](action: Action, facts: GuardFacts): GuardAnswer;
}
