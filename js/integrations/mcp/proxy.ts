import { once } from "node:events";
import { Calls, type Surroundings } from "./calls.js";
import { Catalog, toolsIn } from "./catalog.js";
import { Failure, type Id, type Message, parse, Requests, spell } from "./messages.js";
import { openUpstream, readLines, type Server } from "./upstream.js";

type Settings = Pick<Surroundings, "gate" | "policy" | "scope" | "waitMs">;

/** Serves standard input and output until either side ends, and gives the exit code. All but calls and lists of tools passes through as it is. */
export async function proxy(server: Server, settings: Settings): Promise<number> {
  const { gate } = settings;
  const write = (line: string) => void process.stdout.write(`${line}\n`);
  const reply = (message: Message) => write(spell(message));
  const upstream = await openUpstream(server, fromServer);
  const [client, own] = [new Requests(reply), new Requests((message) => upstream.send(message))];
  const catalog = new Catalog(gate, own);
  const listings = new Set<Id>();
  let capabilities: unknown;
  const calls = new Calls({ ...settings, catalog, client, upstream, reply, capabilities: () => capabilities });

  function fromServer(message: Message, line: string, isUnanswered = false): void {
    const { id, method, result } = message;
    if (method === "notifications/tools/list_changed") catalog.forget();
    if (isUnanswered && calls.lose(id as Id, `${message.error?.message}`)) return;
    if (method === undefined && (own.take(message) || calls.answer(message, () => write(line)))) return;
    if (method === undefined && listings.delete(id as Id) && result) {
      const tools = toolsIn(result);
      catalog.note(tools);
      reply({ ...message, result: { ...result, tools: tools.filter(({ name }) => gate.laneOf(name) !== "deny") } });
    } else write(line);
  }

  function fromClient(line: string): void {
    const message = parse(line);
    // A batch could carry a call past the gate, and neither revision has them.
    if (!message)
      return void write(
        JSON.stringify({
          jsonrpc: "2.0",
          id: null,
          error: { code: Failure.Parse, message: "expected one JSON object" },
        }),
      );
    const { id, method, params } = message;
    if (method === "tools/call") return void (id !== undefined && calls.start({ ...message, id }, line));
    if (client.take(message) || (method === "notifications/cancelled" && calls.cancel(params?.requestId as Id))) return;
    if (method === "initialize") capabilities = params?.capabilities;
    if (method === "tools/list" && id !== undefined) listings.add(id);
    // A parser that takes the first of two keys, or ignores their case, must not find another method here.
    const isPlain = Object.keys(message).every((key) => key === "method" || key.toLowerCase() !== "method");
    if (isPlain && (method === undefined || typeof method === "string"))
      upstream.send(message, /tools\\?\/call|\\u/.test(line) ? undefined : line);
    else if (id !== undefined)
      reply({ id, error: { code: Failure.InvalidRequest, message: "this is not a JSON-RPC message" } });
  }

  readLines(process.stdin, fromClient);
  const stopped = [once(process.stdin, "end"), once(process, "SIGTERM"), once(process, "SIGINT")];
  const code = await Promise.race([upstream.ended, Promise.race(stopped).then(() => 0)]);
  process.stdin.destroy();
  calls.cancelHeld();
  await upstream.close();
  calls.abandon();
  return code;
}
