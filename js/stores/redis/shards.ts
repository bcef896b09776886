import { createHash } from "node:crypto";
import { checkFormat } from "../common.js";
import { inTime } from "../remote.js";
import { FORMAT, SCRIPTS } from "./scripts.js";

type Arguments = (string | Buffer)[];
type Evaluate = (script: string, options: { keys: string[]; arguments: Arguments }) => Promise<unknown>;

/** A client, cluster or sentinel of the `redis` package. */
export interface RedisClient {
  withCommandOptions(options: never): unknown;
  on(event: "error" | "ready" | "node-ready", listener: () => void): unknown;
}

/** By the first digit of a row's key. So many can spread over a cluster, and few enough can be listed at once. */
export const SHARDS = Array.from({ length: 16 }, (_, shard) => shard);
/** RESP's type of a binary string. */
const BLOB_STRING = 36;
/** A command that could not be sent by then is dropped, so that it cannot take effect long after its call failed. */
const SEND_WITHIN_MS = 5000;

const hashes = new Map(
  Object.values(SCRIPTS).map((script) => [script, createHash("sha1").update(script).digest("hex")]),
);

export const shardOf = (key: string): number => Math.max(0, "0123456789abcdef".indexOf(key.charAt(0)));

export type RunScript = <Reply>(name: keyof typeof SCRIPTS, shard: number, args?: Arguments) => Promise<Reply>;

export function scriptRunner(client: RedisClient, prefix: string): RunScript {
  const options = { typeMapping: { [BLOB_STRING]: Buffer }, timeout: SEND_WITHIN_MS };
  const redis = client.withCommandOptions(options as never) as { eval: Evaluate; evalSha: Evaluate };

  async function run(script: string, call: Parameters<Evaluate>[1]): Promise<unknown> {
    try {
      return await redis.evalSha(hashes.get(script) ?? "", call);
    } catch (error) {
      // Only this is sent again: the server says that it ran nothing.
      if (String((error as Error).message).startsWith("NOSCRIPT")) return redis.eval(script, call);
      throw error;
    }
  }

  function explain(error: Error): never {
    const format = /CONFIRMGATE_FORMAT (\S+)/.exec(error.message)?.[1];
    if (format) checkFormat(format, FORMAT);
    // The driver's time-out has no message.
    throw error.message
      ? error
      : new Error(`Redis could not be reached within ${SEND_WITHIN_MS / 1000} s`, { cause: error });
  }

  return <Reply>(name: keyof typeof SCRIPTS, shard: number, args: Arguments = []) =>
    inTime(
      run(SCRIPTS[name], { keys: [`${prefix}:{${prefix}${shard.toString(16)}}:`], arguments: args }).catch(explain),
    ) as Promise<Reply>;
}
