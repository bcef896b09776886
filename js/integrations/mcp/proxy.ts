import { once } from "node:events";
import { Calls, type Surroundings } from "./calls.js";
import { Catalog, toolsIn } from "./catalog.js";
import { rewrite } from "./exact-json.js";
import { Executions } from "./executions.js";
import { Failure, type Id, type Message, parse, Requests, spell, type ToolDefinition } from "./messages.js";
import { openUpstream } from "./open-upstream.js";
import { RefusedTasks } from "./refused-tasks.js";
import { Rounds } from "./rounds.js";
import { readLines } from "./stdio.js";
import { Tasks } from "./tasks.js";
import type { Server, Unanswered } from "./upstream.js";

type Settings = Pick<Surroundings, "gate" | "policy" | "scope" | "waitMs">;

/**
 * Serves standard input and output until either side ends, and gives the exit code. Every message that is not about
 * tools or their tasks passes through as it is.
 */
export async function proxy(server: Server, settings: Settings): Promise<number> {
  const { gate } = settings;
  const write = (line: string) => void process.stdout.write(`${line}\n`);
  const reply = (message: Message) => write(spell(message));
  const upstream = await openUpstream(server, { receive: fromServer, onNewSession: () => catalog.invalidate() });
  const client = new Requests(reply);
  const own = new Requests((message) => upstream.send(message));
  const catalog = new Catalog(gate, own);
  const rounds = new Rounds();
  const tasks = new Tasks(own, write);
  const refusedTasks = new RefusedTasks(reply);
  const executions = new Executions(upstream, rounds, tasks, write);
  /** The client's requests whose answers the proxy has to read. */
  const watched = new Map<Id, Message>();
  let capabilities: unknown;
  const parts = { catalog, executions, rounds, refusedTasks, client };
  const calls = new Calls({ ...settings, ...parts, reply, capabilities: () => capabilities });

  function passOnTools(request: Message, { result = {} }: Message, line: string): void {
    catalog.noteShown(request.params?.cursor, toolsIn(result));
    const isVisible = ({ name }: ToolDefinition) => gate.laneOf(name) !== "deny";
    write(rewrite(line, ({ result = {} }) => Object.assign(result, { tools: toolsIn(result).filter(isVisible) })));
  }

  function fromServer(message: Message, line: string, unanswered?: Unanswered): void {
    const { method } = message;
    if (method === "notifications/tools/list_changed") catalog.invalidate();
    if (method === undefined) takeAnswer(message, line, unanswered);
    else if (String(method).startsWith("notifications/tasks")) tasks.passOnStatus(message, line);
    else write(line);
  }

  function takeAnswer(message: Message, line: string, unanswered?: Unanswered): void {
    if (own.take(message) || executions.answer(message, line, unanswered)) return;
    const request = watched.get(message.id as Id);
    watched.delete(message.id as Id);
    if (!request || unanswered) write(line);
    else if (request.method !== "tools/list") tasks.passOnAnswer(request, message, refusedTasks.listIn(request, line));
    else if (message.result) passOnTools(request, message, line);
    else write(line);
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
    if (refusedTasks.answer(message)) return;
    if (method === "initialize") capabilities = params?.capabilities;
    if (id !== undefined && /^(tools\/list$|tasks\/)/.test(String(method))) watched.set(id, message);
    // A parser that takes the first of two keys, or ignores their case, must not find another method here.
    const isPlain = Object.keys(message).every((key) => key === "method" || key.toLowerCase() !== "method");
    if (isPlain && (method === undefined || typeof method === "string"))
      upstream.send(message, /tools\\?\/call|\\u/.test(line) ? rewrite(line) : line);
    else if (id !== undefined)
      reply({ id, error: { code: Failure.InvalidRequest, message: "this is not a JSON-RPC message" } });
  }

  readLines(process.stdin, fromClient);
  const stopped = [once(process.stdin, "end"), once(process, "SIGTERM"), once(process, "SIGINT")];
  const code = await Promise.race([upstream.ended, Promise.race(stopped).then(() => 0)]);
  process.stdin.destroy();
  calls.cancelHeld();
  await upstream.close();
  executions.abandon();
  rounds.abandon();
  tasks.abandon();
  return code;
}
