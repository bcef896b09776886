// By default Redis acknowledges a write that a restart then loses, after which an action could run again unrecorded.

import type { Shards } from "./shards.js";

/** A setting can be changed while the server runs. */
const CHECK_LASTS_MS = 60_000;
const REPLICAS_WAIT_MS = 1000;

const REQUIRED = [
  { name: "appendonly", isSafe: (value: string) => value === "yes", wanted: "yes" },
  { name: "appendfsync", isSafe: (value: string) => value === "always", wanted: "always" },
  { name: "no-appendfsync-on-rewrite", isSafe: (value: string) => value === "no", wanted: "no" },
  { name: "maxmemory-policy", isSafe: (value: string) => !value.startsWith("allkeys"), wanted: "noeviction" },
];

const HIDDEN =
  "this Redis server does not show its settings, so nothing says that it keeps every write that it acknowledges. " +
  `If it does, as with ${REQUIRED.map(({ name, wanted }) => `\`${name} ${wanted}\``).join(", ")}, ` +
  "pass { durable: true } to redisStore, or add ?durable=true to the URL";

/** The replies of a server that has no such command, or will not run it for this user. */
const isRefusal = (error: unknown) => /^(ERR|NOPERM)\b/.test(String((error as Error).message));

export class Durability {
  /** The epochs of the servers that have been checked, and when the first of them was. */
  private checked = new Set<string>();
  private since = 0;

  constructor(
    private readonly shards: Shards,
    /** The operator's word for a server that hides its settings. */
    private readonly isPromised: boolean,
  ) {}

  /** The commit script refuses to write in any other epoch, so a restarted server or a new primary is checked too. */
  get epochs(): string {
    if (performance.now() - this.since > CHECK_LASTS_MS) this.checked = new Set();
    return [...this.checked].join(" ");
  }

  async check(shard: number, epoch: string): Promise<void> {
    const reply = await this.shards
      .command<Buffer[]>(shard, ["CONFIG", "GET", ...REQUIRED.map(({ name }) => name)])
      .catch((error) => (isRefusal(error) ? [] : Promise.reject(error)));
    const words = reply.map(String);
    const settings = REQUIRED.map((setting) => ({
      ...setting,
      value: words.includes(setting.name) ? words[words.indexOf(setting.name) + 1] : undefined,
    }));
    const unsafe = settings.filter(({ value, isSafe }) => value !== undefined && !isSafe(value));
    if (unsafe.length > 0) {
      const changes = unsafe.map(({ name, value, wanted }) => `\`${name} ${wanted}\` (it is ${value})`);
      throw new Error(`this Redis server can lose writes that it has acknowledged; set ${changes.join(", ")}`);
    }
    if (!this.isPromised && settings.some(({ value }) => value === undefined)) throw new Error(HIDDEN);
    if (this.checked.size === 0) this.since = performance.now();
    this.checked.add(epoch);
  }

  /** Gives the replicas a second to take the last write, so that one which takes over has it. */
  async replicate(shard: number, replicas: number): Promise<void> {
    if (replicas === 0) return;
    await this.shards
      .command(shard, ["WAIT", String(replicas), String(REPLICAS_WAIT_MS)])
      .catch((error) => (isRefusal(error) && this.isPromised ? undefined : Promise.reject(error)));
  }
}
