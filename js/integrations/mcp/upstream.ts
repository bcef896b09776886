import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { lineSplitter } from "../../cli/lines.js";
import { Failure, type Id, isModern, type Message, parse, spell } from "./messages.js";

export interface Server {
  /** A command with its arguments, or else a URL. */
  words: string[];
  url?: string | undefined;
  header?: string[] | undefined;
}

export interface Upstream {
  /** `line`: the message's own text, where it is passed on unchanged. */
  send(message: Message, line?: string, headers?: Record<string, string>): void;
  close(): Promise<void>;
  /** Gives its exit code, if it ends. */
  ended: Promise<number>;
}

/** `isUnanswered`: the message is an error of our own making, since no answer came. */
type Receive = (message: Message, line: string, isUnanswered?: boolean) => void;

const GRACE_MS = 1000;

export function readLines(input: Readable, take: (line: string) => void): void {
  const split = lineSplitter();
  const read = (piece: string) => split(piece).map((line) => take(line));
  input
    .setEncoding("utf8")
    .on("data", read)
    .on("end", () => read("\n"));
}

/** The server gets nothing by which it could approve. */
export function serverEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("CONFIRMGATE_")));
}

async function startCommand([command = "", ...args]: string[], receive: Receive): Promise<Upstream> {
  // On Windows, `npx` and its like are scripts.
  const launch = process.platform === "win32" ? ((await import("cross-spawn")).default as typeof spawn) : spawn;
  const child = launch(command, args, { stdio: ["pipe", "pipe", "inherit"], env: serverEnvironment() });
  await new Promise((started, failed) => {
    child.on("spawn", started).on("error", (error) => failed(new Error(`cannot start the server: ${error.message}`)));
  });
  const ended = new Promise<number>((resolve) => {
    child.on("close", (code) => resolve(code ?? 1));
    child.on("exit", (code) => setTimeout(resolve, GRACE_MS, code ?? 1).unref());
  });
  child.stdin.on("error", () => {});
  readLines(child.stdout, (line) => {
    const message = parse(line);
    if (message) receive(message, line);
  });
  return {
    ended,
    send: (message, line = spell(message)) => child.stdin.write(`${line}\n`),
    async close() {
      child.stdin.end();
      const timers = (["SIGTERM", "SIGKILL"] as const).map((signal, n) =>
        setTimeout(() => child.kill(signal), (n + 1) * GRACE_MS),
      );
      await Promise.race([ended, new Promise((resolve) => timers.push(setTimeout(resolve, 3 * GRACE_MS)))]);
      timers.forEach(clearTimeout);
      // A process that the server has started may still hold the pipe.
      child.stdout.destroy();
    },
  };
}

async function connect({ url = "", header = [] }: Server, receive: Receive): Promise<Upstream> {
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const headers = header.map(
    (line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1).trim()] as [string, string],
  );
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  const open = new Map<Id | undefined, { method: string | undefined; stop: AbortController | undefined }>();
  const deliver = (message: Message, isUnanswered = false) => {
    const version = message.result?.protocolVersion;
    if (open.get(message.id)?.method === "initialize" && typeof version === "string")
      transport.setProtocolVersion(version);
    if (message.method === undefined) open.delete(message.id);
    receive(message, spell(message), isUnanswered);
  };
  transport.onmessage = (message) => deliver(message as Message);
  await transport.start();
  // A server refuses requests that overtake the end of the handshake.
  let handshake: Promise<unknown> = Promise.resolve();

  function send(message: Message, _?: string, headers?: Record<string, string>): void {
    const { id, method, params } = message;
    const stop = method === "notifications/cancelled" ? open.get(params?.requestId as Id)?.stop : undefined;
    // With no session, closing a request's stream is what cancels it.
    if (stop) return void (open.delete(params?.requestId as Id) && stop.abort());
    const own =
      method !== undefined && id !== undefined
        ? { method, stop: isModern(message) ? new AbortController() : undefined }
        : undefined;
    if (own) open.set(id, own);
    const fail = (cause: string) => {
      // So that a client which probes for the newer revision goes on to the handshake.
      const code = method === "server/discover" ? Failure.NoSuchMethod : Failure.Internal;
      if (own && open.get(id) === own)
        deliver({ id: id as Id, error: { code, message: `the server failed: ${cause}` } }, true);
    };
    const options = {
      headers,
      requestSignal: own?.stop?.signal,
      onRequestStreamEnd: () => fail("it closed the stream"),
    };
    const sending = handshake
      .then(() => transport.send({ jsonrpc: "2.0", ...message } as never, options as never))
      .catch((error) => fail(error.message));
    if (method === "notifications/initialized") handshake = sending;
  }

  async function close(): Promise<void> {
    await Promise.race([transport.terminateSession().catch(() => {}), sleep(GRACE_MS, undefined, { ref: false })]);
    await transport.close();
  }

  return { send, close, ended: new Promise(() => {}) };
}

export function openUpstream(server: Server, receive: Receive): Promise<Upstream> {
  return server.url === undefined ? startCommand(server.words, receive) : connect(server, receive);
}
