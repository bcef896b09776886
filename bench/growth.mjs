// Latency with 1,000 and with 1,000,000 stored requests. Each is also given as a multiple of the bare writes that
// were timed beside it, since the machine's speed drifts while the store fills.

import { report, round } from "./measure.mjs";
import { onEachStore } from "./stores.mjs";

export default () =>
  onEachStore(true, (kind, sizes) => {
    for (const what in sizes[0]) {
      const figures = sizes.map(({ [what]: [ours, floor] }) => `${round(ours)} µs (${round(ours / floor)}x)`);
      report(`${kind}: ${what}`, figures.join(", then "));
    }
  });
