// The launcher's end of the link: the extension's gate, as far as an inbox needs it.

import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import { type Approval, type Approve, GateError } from "../../index.js";
import { INBOX_CALLS, type InboxGate } from "../../ui/inbox/routes.js";
import { decode, encode } from "./wire.js";

const TIMEOUT_MS = 30_000;

export interface Link {
  url: string;
  gate: InboxGate;
  close(): void;
}

export async function openLink(): Promise<Link> {
  const path = `/${crypto.randomUUID()}`;
  const verifyClient = ({ origin }: { origin: string }) => /^chrome-extension:/.test(origin);
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, path, verifyClient });
  await once(server, "listening");
  const answers = new EventTarget();
  let [latest, turns]: [WebSocket | undefined, number] = [undefined, 0];
  server.on("connection", (socket) => {
    latest = socket.on("error", () => {});
    socket.on("message", (data) => {
      const detail = decode(String(data));
      answers.dispatchEvent(new CustomEvent(String(detail.turn), { detail }));
    });
  });

  async function call(name: string, ...input: unknown[]) {
    const [turn, signal] = [turns++, AbortSignal.timeout(TIMEOUT_MS)];
    const unreachable = (cause: unknown) =>
      Promise.reject(new GateError("store_failed", "the browser's extension does not answer", { cause }));
    if (latest?.readyState !== latest?.OPEN || !latest) await once(server, "connection", { signal }).catch(unreachable);
    latest?.send(encode({ turn, name, input: input.filter((item) => item !== undefined) }));
    const [{ detail }] = await once(answers, String(turn), { signal }).catch(unreachable);
    if (detail.error) throw new GateError(detail.error.code, detail.error.message);
    return detail.value;
  }

  /** The key stays on this side. */
  async function approve(id: string, { sign, ...decision }: Approve): Promise<Approval> {
    const challenge = sign && (await call("challenge", id, decision));
    const made = challenge && (await sign(challenge.message, { passkeys: challenge.passkeys }));
    const { signature, authenticatorData, clientDataJSON } = Object(made);
    return call("approve", id, {
      ...decision,
      signed: signature ? { signature, authenticatorData, clientDataJSON } : made,
    });
  }

  const calls = Object.fromEntries(INBOX_CALLS.map((name) => [name, call.bind(null, name)]));
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    gate: { ...calls, approve } as InboxGate,
    close() {
      for (const socket of server.clients) socket.terminate();
      server.close();
    },
  };
}
