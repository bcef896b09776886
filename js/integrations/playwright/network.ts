// Ties the browser's network to its extension. The browser starts on a first relay, which stops listening as soon as the
// extension has moved its own profile to a second. A private window or another profile is left with no way out.

import { GateError } from "../../index.js";
import type { Link } from "./link.js";
import { batched, openRelay } from "./relay.js";
import type { Route } from "./route.js";

export interface Network {
  /** To start Chromium with. */
  args: string[];
  /** Resolves once the extension is in force, and rejects if it does not come to be. */
  confirm(): Promise<void>;
  close(): void;
}

export async function openNetwork(link: Link, route: Route): Promise<Network> {
  /** Names the one run of the extension that is trusted. Requests may be left over from the time between two runs. */
  const run = crypto.randomUUID();
  const bypassList = ["<-loopback>", new URL(link.url).host];
  let isAdopted = false;

  const confirm = batched(async () => {
    if (!isAdopted) {
      await link.call("adopt", run, { scheme: route.scheme, host: "127.0.0.1", port: second.port }, bypassList);
      isAdopted = true;
      first.stopListening();
    }
    // The worker may be stopped in the middle of a call, which leaves its rules in force.
    if ((await link.call("currentRun").catch(() => link.call("currentRun"))) === run) return;
    close();
    throw new GateError("not_enforced", "the extension was stopped or restricted, so this browser stays offline");
  });
  const first = await openRelay(route, confirm);
  const second = await openRelay(route, confirm);

  function close(): void {
    first.close();
    second.close();
  }

  return {
    args: [`--proxy-server=${route.scheme}://127.0.0.1:${first.port}`, `--proxy-bypass-list=${bypassList.join(";")}`],
    confirm,
    close,
  };
}
