import { promises } from "./promises.js";
import { rows } from "./rows.js";
import { examine, type OpenStore } from "./support.js";

export type { OpenStore };

export interface StoreCheck {
  name: string;
  /** Rejects if the store fails it. Each check needs data of its own. */
  run(open: OpenStore): Promise<void>;
}

/** What every store must pass, for any test runner on any host. */
export const storeChecks: readonly StoreCheck[] = Object.entries({ ...rows, ...promises }).map(([name, check]) => ({
  name,
  run: (open) => examine(open, check),
}));
