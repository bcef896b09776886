// One gate's instance of `core.wasm`, behind wasm-bindgen's glue. `src/bindings/javascript.rs` is the other side.

import instantiate from "../../build/wasm/core.glue.js";
import type { Call, Config, Effect, Query, QueryReply, SideModule, StoreReply } from "../../generated/protocol.js";
import { describe, GateError } from "../errors.js";
import type { Limits } from "./invalid-value.js";
import { instantiating, LARGEST_KEPT_MEMORY, type Platform, type Sha256 } from "./platform.js";
import { Side } from "./sides.js";

/** From this size of arguments, a call out to a native hash costs less than it saves. */
const HOST_HASH_FROM = 512;
/** A query about fewer bytes than this cannot have made the memory large. */
const SMALL_ARGS = 64 << 10;

interface Binding {
  call(id: number, call: Call, tape: Uint8Array | undefined, now: number): Effect[];
  reply(id: number, reply: StoreReply, now: number): Effect[];
  query(query: Query, args: Uint8Array | undefined, isJson: boolean): QueryReply;
}

/** The calls that it has begun end with it, if it traps. */
export interface Instance {
  binding: Binding;
  memory: WebAssembly.Memory;
}

type KeyOfAny<Union> = Union extends unknown ? keyof Union : never;
type Member<Union, Key extends PropertyKey> = Union extends Record<Key, infer Value> ? Value : never;
type QueryName = KeyOfAny<Query>;

/** The core throws its own errors as plain objects. Anything else has left it in an unknown state. */
function refusalIn(thrown: unknown): GateError | undefined {
  if (thrown instanceof Error || typeof Object(thrown).code !== "string") return undefined;
  const { code, message } = thrown as GateError;
  return new GateError(code, message);
}

/** The instance holds nothing that the store does not, so it can be made anew. */
export class Core {
  readonly limits: Limits;
  readonly sides: Record<SideModule, Side>;
  /** The modules that the policy needs, which have to be loaded before any call. */
  readonly needed: Side[];
  /** Is told when a trap has ended the calls under way. */
  onTrap: ((error: GateError) => void) | undefined;
  instance: Instance | undefined;
  private readonly config: Config;

  constructor(
    private readonly module: WebAssembly.Module,
    private readonly platform: Platform,
    config: Pick<Config, "policy" | "secrets" | "store">,
  ) {
    this.sides = {
      review: new Side(platform, "review"),
      shell: new Side(platform, "shell"),
      sql: new Side(platform, "sql"),
    };
    const { followLinks, ...tools } = platform.tools ?? {};
    this.config = {
      ...config,
      home: platform.home?.(),
      secretVariables: platform.secretVariables?.(config.secrets) ?? [],
      hostHashFrom: platform.sha256 && HOST_HASH_FROM,
      tools: { ...tools, followsLinks: followLinks !== undefined },
    };
    const { modules, ...limits } = this.query("settings", {});
    this.limits = limits;
    this.needed = modules.map((name) => this.sides[name]);
  }

  private start(): Instance {
    const sha256 = this.platform.sha256 as Sha256;
    let hash: ReturnType<Sha256["start"]> | undefined;
    const host = {
      consult: (name: SideModule, input: Uint8Array) => {
        try {
          return this.sides[name].call(input);
        } catch {
          return undefined;
        }
      },
      followLinks: (path: string) => this.platform.tools?.followLinks?.(path),
      updateHash(bytes: Uint8Array) {
        hash ??= sha256.start();
        hash.update(bytes);
      },
      finishHash(bytes: Uint8Array) {
        hash?.update(bytes);
        const digest = hash?.digest("hex") ?? sha256.whole(bytes);
        hash = undefined;
        return digest;
      },
    };
    const { Core, memory } = instantiating(() => instantiate(this.module));
    return { binding: new Core(this.config, host) as Binding, memory };
  }

  private enter<Result>(work: (binding: Binding) => Result): Result {
    try {
      this.instance ??= this.start();
      return work(this.instance.binding);
    } catch (cause) {
      const refusal = cause instanceof GateError ? cause : refusalIn(cause);
      if (refusal) throw refusal;
      const error = new GateError("core_failed", `the core stopped, and nothing was run: ${describe(cause)}`, {
        cause,
      });
      this.instance = undefined;
      this.onTrap?.(error);
      throw error;
    }
  }

  call(id: number, call: Call, tape: Uint8Array | undefined, now: number): Effect[] {
    return this.enter((binding) => binding.call(id, call, tape, now));
  }

  reply(id: number, reply: StoreReply, now: number): Effect[] {
    return this.enter((binding) => binding.reply(id, reply, now));
  }

  /** `args` is a tape, or JSON text. */
  query<Name extends QueryName>(
    name: Name,
    input: Member<Query, Name>,
    args?: Uint8Array | string,
  ): Member<QueryReply, Name> {
    const isJson = typeof args === "string";
    const blob = isJson ? new TextEncoder().encode(args) : args;
    try {
      const reply = this.enter((binding) => binding.query({ [name]: input } as unknown as Query, blob, isJson));
      return Reflect.get(reply, name) as Member<QueryReply, Name>;
    } finally {
      if (args && args.length > SMALL_ARGS) this.shrink();
    }
  }

  /** Gives back the memory that a large call has left behind. */
  shrink(): void {
    const isLarge = this.instance && this.instance.memory.buffer.byteLength > LARGEST_KEPT_MEMORY;
    if (isLarge && this.query("isIdle", {})) this.instance = undefined;
  }
}
