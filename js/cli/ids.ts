import type { Gate, Store } from "../index.js";
import { pagesOf } from "../stores/common.js";

const SHORTEST = 8;
const WHOLE = 32;
export const ID_HELP = `the request's id, or its first ${SHORTEST} or more characters`;

/** From the start of the id of a request that is pending, has no result, or is in the recent audit. */
export async function fullId(gate: Gate, store: Store, given: string): Promise<string> {
  if (given.length < SHORTEST || given.length >= WHOLE) return given;
  const ids = new Set<string | undefined>();
  for (const list of ["pending", "started"] as const)
    for await (const keys of pagesOf(store, list, [])) for (const id of keys) ids.add(id);
  const matching = () => [...ids].filter((id) => id?.startsWith(given));
  if (matching().length === 0)
    for (const { request } of (await gate.searchAudit({ text: given })).entries) ids.add(request);
  const [id, ...others] = matching();
  if (others.length > 0) throw new Error(`${others.length + 1} requests begin with ${given}`);
  if (id === undefined) throw new Error("no request has this id, or none that is open or recent begins with it");
  return id;
}
