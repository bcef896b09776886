// The browser's only way to the network. Bytes from the browser go on only after the extension has shown that it was
// still in force when they arrived, so nothing that the browser sent without it gets out, however soon afterwards.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { Transform } from "node:stream";
import type { Route } from "./route.js";
import { CONNECTED, readDestination } from "./socks.js";

/** The same as Chromium's own. */
const KEEP_ALIVE_MS = 45_000;

export interface Relay {
  port: number;
  /** Takes no new connections, and goes on serving those that it has. */
  stopListening(): void;
  close(): void;
}

/** Lets callers share one run of `check`, but only one that begins after they have called. */
export function batched(check: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    next ??= running.then(() => {
      next = undefined;
      return check();
    });
    running = next.catch(() => {});
    return next;
  };
}

/** `confirm` resolves if the extension has been in force up to the moment of its call. */
export async function openRelay(route: Route, confirm: () => Promise<void>): Promise<Relay> {
  const clients = new Set<Socket>();

  async function serve(client: Socket): Promise<void> {
    const destination = route.proxy ?? route.locate(await readDestination(client));
    await confirm();
    if (client.destroyed) return;
    const server = connect({ ...destination, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS });
    // A reset stays a reset, so that the browser does not take a reply that was cut short for a whole one.
    server.on("error", () => client.destroyed || client.resetAndDestroy());
    client.on("close", () => server.destroy());
    await once(server, "connect");
    if (!route.proxy) client.write(CONNECTED);
    const held = new Transform({ transform: (chunk, _, pass) => confirm().then(() => pass(null, chunk), pass) });
    held.on("error", () => client.destroy());
    client.pipe(held).pipe(server).pipe(client);
  }

  const listener = createServer({ noDelay: true }, (client) => {
    clients.add(client);
    client.on("close", () => clients.delete(client)).on("error", () => {});
    serve(client).catch(() => client.destroy());
  });
  await once(listener.unref().listen(0, "127.0.0.1"), "listening");
  return {
    port: (listener.address() as AddressInfo).port,
    stopListening: () => void listener.close(),
    close() {
      listener.close();
      for (const client of clients) client.destroy();
    },
  };
}
