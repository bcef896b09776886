// The launcher's end of the link to the extension's worker.

import { once } from "node:events";
import { createServer } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { type Approval, type Approve, GateError } from "../../index.js";
import { INBOX_CALLS, type InboxGate } from "../../ui/inbox/routes.js";
import { listen } from "../../ui/inbox/server.js";
import { decode, encode } from "./wire.js";

const ANSWER_MS = 30_000;
const RESTART_MS = 10_000;

export interface Link {
  url: string;
  /** Calls the worker. If that is restarting, it waits for it. */
  call(name: string, ...input: unknown[]): Promise<ReturnType<typeof decode>>;
  close(): void;
}

export async function openLink(): Promise<Link> {
  const path = `/${crypto.randomUUID()}`;
  const verifyClient = ({ origin }: { origin: string }) => /^chrome-extension:/.test(origin);
  // It does not keep the process alive; a browser that is connected to it does.
  const listener = createServer((_, response) => response.writeHead(426).end()).unref();
  const server = new WebSocketServer({ server: listener, path, verifyClient });
  const port = await listen(listener, 0, "127.0.0.1");
  const answers = new EventTarget();
  let latest: WebSocket | undefined;
  let awaited: Promise<WebSocket> | undefined;
  let calls = 0;
  server.on("connection", (socket) => {
    latest = socket.on("error", () => {}).setMaxListeners(0);
    awaited = undefined;
    socket.on("message", (data) => {
      const detail = decode(String(data));
      answers.dispatchEvent(new CustomEvent(String(detail.id), { detail }));
    });
  });

  /** Callers share one wait, so once that has failed they fail at once, until the worker is back. */
  async function connected(): Promise<WebSocket> {
    if (latest && latest.readyState === latest.OPEN) return latest;
    const signal = AbortSignal.timeout(latest ? RESTART_MS : ANSWER_MS);
    awaited ??= once(server, "connection", { signal }).then(([socket]) => socket);
    return awaited;
  }

  async function exchange(message: object, signal: AbortSignal) {
    const id = calls++;
    const socket = await connected();
    socket.send(encode({ id, ...message }));
    const lost = once(socket, "close", { signal }).then(() => Promise.reject(new Error("the link was closed")));
    const [{ detail }] = await Promise.race([once(answers, String(id), { signal }), lost]);
    return detail;
  }

  async function call(name: string, ...input: unknown[]) {
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), ANSWER_MS).unref();
    const { value, error } = await exchange({ name, input: input.filter((item) => item !== undefined) }, over.signal)
      .catch((cause) => {
        throw new GateError("store_failed", "the browser's extension does not answer", { cause });
      })
      .finally(() => {
        clearTimeout(timer);
        over.abort();
      });
    if (error) throw new GateError(error.code, error.message);
    return value;
  }

  return {
    url: `ws://127.0.0.1:${port}${path}`,
    call,
    close() {
      for (const socket of server.clients) socket.terminate();
      server.close();
      listener.close();
    },
  };
}

/** The extension's gate, as far as an inbox needs it. */
export function gateBehind({ call }: Link): InboxGate {
  /** The key stays on this side. */
  async function approve(id: string, { sign, ...decision }: Approve): Promise<Approval> {
    const challenge = sign && (await call("challenge", id, { by: decision.by, digest: decision.digest }));
    const made = challenge && (await sign(challenge.message, { passkeys: challenge.passkeys }));
    const { signature, authenticatorData, clientDataJSON } = Object(made);
    return call("approve", id, {
      ...decision,
      signed: signature ? { signature, authenticatorData, clientDataJSON } : made,
    });
  }

  return { ...Object.fromEntries(INBOX_CALLS.map((name) => [name, call.bind(null, name)])), approve } as InboxGate;
}
