import assert from "node:assert/strict";
import { test } from "node:test";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { z } from "zod";
import { all } from "../support/gate.mjs";
import {
  connect,
  modernMeta,
  newBank,
  outcomesOf,
  pay,
  rawProxy,
  serve,
  serveMessages,
  textOf,
} from "../support/mcp.mjs";
import { until } from "../support/until.mjs";

const rules = { tools: { pay: { rules: [{ when: { amount: { max: 9 } }, lane: "allow" }] } } };
const said = (text, isError) => ({ content: [{ type: "text", text }], isError });

/** The official client and server at 2025-11-25. A task lasts until the test ends it. */
async function start(t) {
  const taskStore = new InMemoryTaskStore();
  t.after(() => taskStore.cleanup());
  const capabilities = { tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } };
  const server = new McpServer({ name: "bank", version: "1" }, { capabilities, taskStore });
  server.experimental.tasks.registerToolTask(
    "pay",
    { inputSchema: { amount: z.number() }, execution: { taskSupport: "required" } },
    { createTask: async (_, { taskStore }) => ({ task: await taskStore.createTask({ pollInterval: 10 }) }) },
  );
  const transport = new Transport({ sessionIdGenerator: () => "one" });
  await server.connect(transport);
  const url = await serve(t, (request) => transport.handleRequest(request));
  const bank = await newBank(rules);
  const { client } = await connect(t, "v1", bank, ["--wait", "0", ...url]);
  await client.listTools();
  const { tasks } = client.experimental;
  async function begin(params) {
    const stream = tasks.callToolStream(params);
    const { value } = await stream.next();
    assert.equal(value.type, "taskCreated", value.error?.message);
    const { taskId } = value.task;
    return {
      taskId,
      end: (status, result) => taskStore.storeTaskResult(taskId, status, result),
      last: async () => (await all(stream)).at(-1),
    };
  }
  return { ...bank, tasks, begin };
}

test("a task's outcome is recorded when it ends, and not when it is created", async (t) => {
  const bank = await start(t);
  const paying = await bank.begin(pay(1));
  assert.deepEqual([await outcomesOf(bank), (await all(bank.gate.unknown())).length], [[], 1]);
  await paying.end("completed", said("paid"));
  assert.equal(textOf((await paying.last()).result), "paid");
  assert.deepEqual(await outcomesOf(bank), ["done"]);
  for (const [amount, status] of [
    [2, "failed"],
    [3, "completed"],
  ]) {
    const failing = await bank.begin(pay(amount));
    await failing.end(status, said("no funds", true));
    await failing.last();
  }
  await bank.tasks.cancelTask((await bank.begin(pay(4))).taskId);
  assert.deepEqual(await outcomesOf(bank), ["done", "failed", "failed"]);
  assert.equal((await all(bank.gate.unknown())).length, 1);
  // The client never asks about this one.
  await (await bank.begin(pay(5))).end("completed", said("paid"));
  await until(async () => (await outcomesOf(bank)).length === 4);
  assert.equal((await outcomesOf(bank)).at(-1), "done");
});

test("a task call that is held or refused gets a task that tells the model, and its retry runs an edit", async (t) => {
  const bank = await start(t);
  assert.match(textOf((await (await bank.begin(pay("5"))).last()).result), /do not fit the schema/);
  const held = await bank.begin(pay(500));
  const { result } = await held.last();
  const { id, digest } = await bank.pending();
  assert.deepEqual([result.isError, textOf(result).includes(id)], [true, true]);
  assert.ok((await bank.tasks.listTasks()).tasks.some(({ taskId }) => taskId === held.taskId));
  await assert.rejects(bank.tasks.cancelTask(held.taskId), /already ended/);
  await bank.approve(await bank.gate.edit(id, { by: "lee", digest, args: { amount: 50 } }));
  const retry = await bank.begin(pay(500));
  await retry.end("completed", said("paid"));
  assert.match(textOf((await retry.last()).result), /^paid \| lee edited/);
});

test("2026-07-28: a task of the extension is followed to its end, or until the server has lost it", async (t) => {
  const endings = {
    1: { result: { status: "completed", result: said("paid") } },
    2: { result: { status: "completed", result: said("no funds", true) } },
    3: { result: { status: "failed", error: { code: -32603, message: "broken" } } },
    4: { error: { code: -32602, message: "no such task" } },
  };
  const url = await serveMessages(t, ({ method, params }) => {
    if (method === "tools/list") return { result: { tools: [{ name: "pay" }] } };
    if (method === "tools/call")
      return {
        result: { resultType: "task", taskId: `${params.arguments.amount}`, status: "working", pollIntervalMs: 60_000 },
      };
    const { result, error } = endings[params.taskId];
    return result ? { result: { ...result, taskId: params.taskId } } : { error };
  });
  const proxy = await rawProxy(t, [], url, rules);
  const send = (method, params) => proxy.send({ id: 1, method, params: { ...params, _meta: modernMeta } });
  for (const taskId of Object.keys(endings)) await send("tools/call", pay(Number(taskId)));
  assert.deepEqual(await outcomesOf(proxy), []);
  for (const taskId of Object.keys(endings)) await send("tasks/get", { taskId });
  assert.deepEqual(await outcomesOf(proxy), ["done", "failed", "failed"]);
  assert.equal((await all(proxy.gate.unknown())).length, 1);
});
