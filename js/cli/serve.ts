import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import type { Gate } from "../index.js";
import { type ServeOptions, serveInbox, USUAL_PORT } from "../ui/inbox/server.js";
import { collect, say, wholeNumber, withGate } from "./context.js";

function httpsUrl(text: string): string {
  if (URL.canParse(text) && new URL(text).protocol === "https:") return new URL(text).href.replace(/\/?$/, "/");
  throw new InvalidArgumentError("Expected an https URL.");
}

async function serve(gate: Gate, options: ServeOptions): Promise<void> {
  const stop = await serveInbox(gate, options, say);
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  stop();
}

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("serve the inbox on loopback, and print a link to sign in with")
    .option(
      "--port <port>",
      "0 picks a free one; a passkey works only at the port where it was made",
      wholeNumber(65_535),
      USUAL_PORT,
    )
    .option("--as <name>", "an approver to print a link for; may be repeated (default: the system's user)", collect)
    .option("--url <url>", "where a proxy of yours serves the inbox over HTTPS", httpsUrl)
    .action((options: ServeOptions, command) => withGate(command, (gate) => serve(gate, options), { policy: true }));
}
