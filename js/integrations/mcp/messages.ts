// JSON-RPC as MCP uses it. Fields that are not named here pass through untouched.

export type Id = string | number;
export type Fields = Record<string, unknown>;

export interface Message {
  id?: Id;
  method?: string;
  params?: Fields & { _meta?: Fields };
  result?: Fields;
  error?: { code: number; message: string };
}

export interface ToolDefinition extends Fields {
  name: string;
  inputSchema?: Fields;
  annotations?: Fields;
}

export enum Failure {
  Parse = -32700,
  InvalidRequest = -32600,
  NoSuchMethod = -32601,
  InvalidParams = -32602,
  Internal = -32603,
  /** The user has to visit a page, and the client then repeats the call. */
  UrlElicitationRequired = -32042,
}

const META = "io.modelcontextprotocol/";
export const VERSION = `${META}protocolVersion`;
export const CAPABILITIES = `${META}clientCapabilities`;
export const CLIENT = `${META}clientInfo`;

/** From revision 2026-07-28 there is no handshake, and every request says who is asking. */
export const isModern = (message: Message): boolean => typeof message.params?._meta?.[VERSION] === "string";

/** The client's version and capabilities from `message`, which the proxy's own requests have to carry too. */
export function envelopeOf(message: Message): Fields {
  const meta = message.params?._meta ?? {};
  return isModern(message)
    ? { _meta: Object.fromEntries([VERSION, CAPABILITIES, CLIENT].map((key) => [key, meta[key]])) }
    : {};
}

export const spell = (message: Message): string => JSON.stringify({ jsonrpc: "2.0", ...message });

export function parse(line: string): Message | undefined {
  try {
    const message = JSON.parse(line);
    return typeof message === "object" && message !== null && !Array.isArray(message) ? message : undefined;
  } catch {
    return undefined;
  }
}

/** The error with which one of the proxy's own requests was answered. */
export class RequestError extends Error {
  constructor(
    method: string,
    readonly answer: Message["error"],
  ) {
    super(`${method} failed: ${answer?.message}`);
  }
}

/** The proxy's own requests to one side. Their ids are random, so they cannot collide with those of the other side. */
export class Requests {
  private readonly open = new Map<Id, (answer: Message) => void>();
  private readonly prefix = `confirmgate-${crypto.randomUUID()}-`;

  constructor(private readonly send: (message: Message) => void) {}

  ask(method: string, params: Fields, signal?: AbortSignal): Promise<Fields> {
    const id = this.prefix + crypto.randomUUID();
    return new Promise((resolve, reject) => {
      const withdraw = () => {
        this.open.delete(id);
        this.send({ method: "notifications/cancelled", params: { requestId: id } });
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", withdraw);
      this.open.set(id, ({ result, error }) => {
        signal?.removeEventListener("abort", withdraw);
        if (result) resolve(result);
        else reject(new RequestError(method, error));
      });
      this.send({ id, method, params });
    });
  }

  /** Says whether `message` answered one of them, perhaps after it was withdrawn. */
  take(message: Message): boolean {
    const { id, method } = message;
    if (method !== undefined || typeof id !== "string" || !id.startsWith(this.prefix)) return false;
    this.open.get(id)?.(message);
    this.open.delete(id);
    return true;
  }
}
