// Sending commands and scripts to the server that has a shard.

import { createHash } from "node:crypto";
import { unknownFormat } from "../common.js";
import { inTime } from "../remote.js";
import { FORMAT, SCRIPTS } from "./scripts.js";

type Arguments = (string | Buffer)[];

/** A client, cluster or sentinel of the `redis` package. */
export interface RedisClient {
  sendCommand(...args: never[]): Promise<unknown>;
  on(event: "error", listener: () => void): unknown;
}

/** By the first digit of a row's key. So many can spread over a cluster, and few enough can be listed at once. */
export const SHARDS = Array.from({ length: 16 }, (_, shard) => shard);
/** RESP's types of a binary string and a map. */
const BLOB_STRING = 36;
const MAP = 37;
/** A command that could not be sent by then is dropped, so that it cannot take effect long after its call failed. */
const SEND_WITHIN_MS = 5000;
const OPTIONS = { typeMapping: { [BLOB_STRING]: Buffer, [MAP]: Array }, timeout: SEND_WITHIN_MS };

const hashes = new Map(
  Object.values(SCRIPTS).map((script) => [script, createHash("sha1").update(script).digest("hex")]),
);

export const shardOf = (key: string): number => Math.max(0, "0123456789abcdef".indexOf(key.charAt(0)));

function explain(error: Error): never {
  const format = /CONFIRMGATE_FORMAT (\S+)/.exec(error.message)?.[1];
  if (format) throw unknownFormat(format, FORMAT);
  // The driver's time-out has no message.
  throw error.message
    ? error
    : new Error(`Redis could not be reached within ${SEND_WITHIN_MS / 1000} s`, { cause: error });
}

export class Shards {
  constructor(
    private readonly client: RedisClient,
    private readonly prefix: string,
  ) {}

  private keyOf(shard: number): string {
    return `${this.prefix}:{${this.prefix}${shard.toString(16)}}:`;
  }

  /** The options go with each command, since a sentinel of redis 5 drops those that are set on it. */
  command<Reply>(shard: number, args: Arguments): Promise<Reply> {
    const { client } = this;
    const isReadOnly = false;
    const route =
      "masters" in client ? [this.keyOf(shard), isReadOnly] : "getSentinelNode" in client ? [isReadOnly] : [];
    return inTime(client.sendCommand(...([...route, args, OPTIONS] as never[])).catch(explain)) as Promise<Reply>;
  }

  async run<Reply>(name: keyof typeof SCRIPTS, shard: number, args: Arguments = []): Promise<Reply> {
    const script = SCRIPTS[name];
    const rest = ["1", this.keyOf(shard), ...args];
    try {
      return await this.command(shard, ["EVALSHA", hashes.get(script) ?? "", ...rest]);
    } catch (error) {
      // Only this is sent again: the server says that it ran nothing.
      if (String((error as Error).message).startsWith("NOSCRIPT"))
        return this.command(shard, ["EVAL", script, ...rest]);
      throw error;
    }
  }
}
