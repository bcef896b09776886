import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { userInfo } from "node:os";
import { createRequestListener } from "@remix-run/node-fetch-server";
import { type Command, InvalidArgumentError } from "commander";
import type { Gate } from "../index.js";
import { inboxHandler } from "../review/index.js";
import { collect, say, wholeNumber, withGate } from "./context.js";
import { Logins } from "./logins.js";

interface ServeOptions {
  port: number;
  as?: string[];
  url?: string;
}

function httpsUrl(text: string): string {
  if (URL.canParse(text) && new URL(text).protocol === "https:") return new URL(text).href.replace(/\/?$/, "/");
  throw new InvalidArgumentError("Expected an https URL.");
}

async function listen(server: Server, port: number, host: string): Promise<number> {
  await once(server.listen(port, host), "listening");
  return (server.address() as AddressInfo).port;
}

async function serve(gate: Gate, options: ServeOptions): Promise<void> {
  const servers = [createServer(), createServer()] as const;
  try {
    const port = await listen(servers[0], options.port, "127.0.0.1");
    // `localhost` also names this address, where another program could otherwise answer in our place.
    await listen(servers[1], port, "::1").catch((error) => error.code === "EADDRINUSE" && Promise.reject(error));
    const [local, url] = [`http://localhost:${port}/`, options.url];
    const logins = new Logins((name, code) => say(`Sign in once as ${name}: ${url ?? local}#code=${code}`));
    const handler = inboxHandler(gate, {
      url: [local, `http://127.0.0.1:${port}/`, ...(url ? [url] : [])],
      authenticate: (request) => logins.authenticate(request),
      redeem: (code) => logins.redeem(code),
      onEnrol: (name, key) => say(`${name} made a passkey. To accept it: confirmgate keys add NAME ${key}`),
    });
    for (const server of servers) server.on("request", createRequestListener(handler));
    say(`The inbox is at ${url ?? local}`);
    for (const name of options.as ?? [userInfo().username]) logins.invite(name);
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
}

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("serve the inbox on loopback, and print a link to sign in with")
    .option(
      "--port <port>",
      "0 picks a free one; a passkey works only at the port where it was made",
      wholeNumber(65_535),
      4747,
    )
    .option("--as <name>", "an approver to print a link for; may be repeated (default: the system's user)", collect)
    .option("--url <url>", "where a proxy of yours serves the inbox over HTTPS", httpsUrl)
    .action((options: ServeOptions, command) => withGate(command, (gate) => serve(gate, options)));
}
