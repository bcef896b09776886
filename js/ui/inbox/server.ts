import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createRequestListener } from "@remix-run/node-fetch-server";
import { userName } from "../../cli/user.js";
import { inboxHandler } from "../index.js";
import { Logins } from "./logins.js";
import type { InboxGate } from "./routes.js";

export const USUAL_PORT = 4747;

export interface ServeOptions {
  /** 0 picks a free one. A passkey works only at the port where it was made. */
  port?: number | undefined;
  /** The approvers to make sign-in links for. Default: the system's user. */
  as?: string[] | undefined;
  /** Where a proxy serves the inbox over HTTPS. */
  url?: string | undefined;
}

export async function listen(server: Server, port: number, host: string): Promise<number> {
  await once(server.listen(port, host), "listening");
  return (server.address() as AddressInfo).port;
}

/** Serves the inbox on loopback, and gives what stops it. */
export async function serveInbox(
  gate: InboxGate,
  options: ServeOptions,
  say: (line: string) => void,
): Promise<() => void> {
  const servers = [createServer(), createServer()] as const;
  const stop = () => {
    for (const server of servers) server.close().closeAllConnections();
  };
  try {
    const port = await listen(servers[0], options.port ?? USUAL_PORT, "127.0.0.1");
    // `localhost` also names this address, where another program could otherwise answer in our place.
    await listen(servers[1], port, "::1").catch((error) => error.code === "EADDRINUSE" && Promise.reject(error));
    const local = `http://localhost:${port}/`;
    const url = options.url;
    const logins = new Logins((name, code) => say(`Sign in once as ${name}: ${url ?? local}#code=${code}`));
    const handler = inboxHandler(gate, {
      url: [local, `http://127.0.0.1:${port}/`, ...(url ? [url] : [])],
      authenticate: (request) => logins.authenticate(request),
      redeem: (code) => logins.redeem(code),
      onEnrol: (name, key) => say(`${name} made a passkey. To accept it: confirmgate keys add NAME ${key}`),
    });
    for (const server of servers) server.on("request", createRequestListener(handler));
    say(`The inbox is at ${url ?? local}`);
    for (const name of options.as ?? [userName()]) logins.invite(name);
    return stop;
  } catch (error) {
    stop();
    throw error;
  }
}
