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
  Internal = -32603,
}

const META = "io.modelcontextprotocol/";
export const [VERSION, CAPABILITIES, CLIENT] = [
  `${META}protocolVersion`,
  `${META}clientCapabilities`,
  `${META}clientInfo`,
] as const;

/** From revision 2026-07-28 there is no handshake, and every request says who is asking. */
export const isModern = (message: Message): boolean => typeof message.params?._meta?.[VERSION] === "string";

/** What a request of our own has to carry, to pass for one from the client that sent `message`. */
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

/** Requests of our own to one side. Their ids are random, so they cannot meet those of the other side. */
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
        else reject(new Error(`${method} failed: ${error?.message}`));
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
