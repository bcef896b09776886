// The server's side of a SOCKS5 CONNECT without authentication (RFC 1928). Chromium always gives the host as text.

import { once } from "node:events";
import type { Socket } from "node:net";

const VERSION = 5;
const NO_AUTHENTICATION = 0;
const CONNECT = 1;
const HOST_AS_TEXT = 3;

/** The reply once the destination has been reached. The address in it is not used. */
export const CONNECTED = Uint8Array.of(VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0);

export interface Destination {
  host: string;
  port: number;
}

async function read(client: Socket, length: number): Promise<Buffer> {
  const bytes: Buffer[] = [];
  while (bytes.length < length) {
    const byte: Buffer | null = client.read(1);
    if (byte) bytes.push(byte);
    else await once(client, "readable");
  }
  return Buffer.concat(bytes);
}

/** Greets a client, and gives where it wants to go. */
export async function readDestination(client: Socket): Promise<Destination> {
  const greeting = await read(client, 2);
  if (greeting[0] !== VERSION) throw new Error("the client does not speak SOCKS5");
  await read(client, greeting.readUInt8(1));
  client.write(Uint8Array.of(VERSION, NO_AUTHENTICATION));
  const request = await read(client, 5);
  if (request[1] !== CONNECT || request[3] !== HOST_AS_TEXT) throw new Error("the SOCKS request is not supported");
  const host = String(await read(client, request.readUInt8(4)));
  return { host, port: (await read(client, 2)).readUInt16BE() };
}
