// A Streamable HTTP server.

import { setTimeout as sleep } from "node:timers/promises";
import type { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { exactFetch } from "./exact-fetch.js";
import { parseExactly, spellExactly } from "./exact-json.js";
import { isSessionGone, unansweredBy } from "./http-failures.js";
import { Failure, type Id, isModern, type Message, Requests, spell } from "./messages.js";
import { GRACE_MS, type Listener, type Server, type Unanswered, type Upstream } from "./upstream.js";

const RENEWAL_TIMEOUT_MS = 30_000;

/** A request that has no answer yet. */
interface Open {
  method: string;
  /** With no session, closing a request's stream is what cancels it. */
  stream: AbortController | undefined;
}

class HttpUpstream implements Upstream {
  readonly ended = new Promise<number>(() => {});
  private readonly open = new Map<Id | undefined, Open>();
  /** A server refuses requests that overtake the end of the handshake. */
  private handshake: Promise<unknown> = Promise.resolve();
  private greeting: Message | undefined;
  /** The client's log level and subscriptions, which a new session has to be told again. */
  private readonly settings = new Map<unknown, Message>();
  private readonly own = new Requests((message) => void this.post(message, spell(message)));

  constructor(
    private readonly transport: StreamableHTTPClientTransport,
    private readonly listener: Listener,
  ) {
    transport.onmessage = (message) => this.deliver(spellExactly(message as Message));
  }

  private deliver(line: string, unanswered?: Unanswered): void {
    const message: Message = JSON.parse(line);
    const version = message.result?.protocolVersion;
    if (this.open.get(message.id)?.method === "initialize" && typeof version === "string")
      this.transport.setProtocolVersion(version);
    if (message.method === undefined) this.open.delete(message.id);
    if (!this.own.take(message)) this.listener.receive(message, line, unanswered);
  }

  send(message: Message, line = spell(message), headers?: Record<string, string>): void {
    const { method, params } = message;
    if (method === "notifications/cancelled") {
      const stream = this.open.get(params?.requestId as Id)?.stream;
      this.open.delete(params?.requestId as Id);
      stream?.abort();
      if (stream) return;
    }
    if (method === "initialize") this.greeting = message;
    if (method === "logging/setLevel" || method === "resources/subscribe") this.settings.set(params?.uri, message);
    if (method === "resources/unsubscribe") this.settings.delete(params?.uri);
    const sending = this.post(message, line, headers, true);
    if (method === "notifications/initialized") this.handshake = sending;
  }

  /** `inSession`: the message waits for the handshake, and a request is sent again if its session has expired. */
  private async post(message: Message, line: string, headers?: Record<string, string>, inSession = false) {
    const { id, method } = message;
    const isRequest = method !== undefined && id !== undefined;
    const request = isRequest ? { method, stream: isModern(message) ? new AbortController() : undefined } : undefined;
    if (request) this.open.set(id, request);
    const isOpen = () => request !== undefined && this.open.get(id) === request;

    const fail = (cause: string, unanswered: Unanswered) => {
      // With this code, a client that probes for the newer revision goes on to the handshake.
      const code = method === "server/discover" ? Failure.NoSuchMethod : Failure.Internal;
      const error = { code, message: `the server failed: ${cause}` };
      if (isOpen()) this.deliver(spell({ id: id as Id, error }), unanswered);
    };
    const options = {
      headers,
      requestSignal: request?.stream?.signal,
      onRequestStreamEnd: () => fail("it closed the stream", "lost"),
    };

    for (let mayRenew = inSession && isRequest; ; mayRenew = false) {
      if (inSession) await this.handshake;
      if (request && !isOpen()) return;
      const session = this.transport.sessionId;
      try {
        return await this.transport.send({ jsonrpc: "2.0", ...parseExactly(line) } as never, options as never);
      } catch (error) {
        const { message, status } = Object(error);
        if (!mayRenew || session === undefined || !isSessionGone(error))
          return fail(status === undefined ? message : `status ${status}. ${message}`, unansweredBy(error));
        this.handshake = this.handshake.then(() => this.renew(session));
      }
    }
  }

  /** Repeats the client's handshake. If that fails, the requests that wait for it report the server's refusal. */
  private async renew(expired: string): Promise<void> {
    if (this.transport.sessionId !== expired) return;
    const timeout = AbortSignal.timeout(RENEWAL_TIMEOUT_MS);
    const answer = await this.own.ask("initialize", this.greeting?.params ?? {}, timeout).catch(() => {});
    if (!answer) return;
    const initialized = { method: "notifications/initialized" };
    await this.post(initialized, spell(initialized));
    this.listener.onNewSession();
    const settings = [...this.settings.values()];
    await Promise.allSettled(settings.map(({ method = "", params = {} }) => this.own.ask(method, params, timeout)));
  }

  async close(): Promise<void> {
    const timeout = sleep(GRACE_MS, undefined, { ref: false });
    await Promise.race([this.transport.terminateSession().catch(() => {}), timeout]);
    await this.transport.close();
  }
}

export async function connect({ url = "", header = [] }: Server, listener: Listener): Promise<Upstream> {
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const headers = header.map(
    (line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 1).trim()] as [string, string],
  );
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: exactFetch });
  await transport.start();
  return new HttpUpstream(transport, listener);
}
