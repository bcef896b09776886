import type { GateOptions } from "../../index.js";
import { type HomeOptions, homeSecrets, namedStore } from "./options.js";
import { homePaths } from "./paths.js";
import { openStore } from "./store-url.js";

export type HomeGateOptions = Omit<GateOptions, "secret"> & { secret: string[] };

/** Adds the home's store and secret to a policy. */
export async function openWith(policy: GateOptions["policy"], options: HomeOptions): Promise<HomeGateOptions> {
  const secret = homeSecrets(options);
  const store = namedStore(options);
  return { policy, secret, store: await openStore(store ?? homePaths().store, store === undefined), clock: "store" };
}
