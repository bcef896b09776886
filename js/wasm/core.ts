import { describe, type ErrorCode, GateError, misuse } from "../errors.js";
import type { Json } from "../types.js";
import { Frame, type Operation } from "./frame.js";
import type { Limits } from "./invalid-value.js";
import { Side } from "./sides.js";
import { TapeWriter } from "./tape.js";

/** From this size of arguments, a call out to a native hash costs less than it saves. */
const HOST_HASH_FROM = 384;

/** A native hash, which is lent to the core. A digest has one character for each byte, which costs less than a buffer. */
export interface Sha256 {
  whole(bytes: Uint8Array): string;
  start(): { update(bytes: Uint8Array): unknown; digest(encoding: "binary"): string };
}

export type ModuleName = "core" | "review" | "shell" | "sql";

/** What differs from one JavaScript runtime to another. */
export interface Platform {
  wasm(name: ModuleName): WebAssembly.Module | Promise<WebAssembly.Module>;
  sha256?: Sha256 | undefined;
  /** The folder of the gate's own files, which the shell inspector protects. */
  home?(): string | undefined;
  /** The variables of the environment that hold one of these, which it protects too. */
  secretVariables?(secrets: Uint8Array[]): string[];
}

/** A private copy of some arguments, which nothing outside the gate can change. */
export interface Snapshot {
  value: Json;
}

interface Exports {
  memory: WebAssembly.Memory;
  reserve(capacity: number, written: number): number;
  call: Instance["call"];
}

interface Instance {
  call(operation: Operation, start: number, length: number): number;
  frame: Frame;
}

export function readError(answer: Frame): GateError {
  return new GateError(answer.text() as ErrorCode, answer.text());
}

/** One gate's wasm instance. It holds nothing that the store does not, so after a trap it is made anew. */
export class Core {
  readonly limits: Limits;
  readonly rememberMs: number;
  readonly keepAuditMs: number | undefined;
  readonly pendingReason: string;
  readonly review: Side;
  /** Those that the policy needs, which have to be loaded before any call. */
  readonly needed: Side[];
  /** In the order of `Side` in `src/wasm/host.rs`. */
  private readonly sides: Side[];
  /** The call whose proposal the instance holds. */
  proposer: object | undefined;
  private instance: Instance | undefined;
  private copying = false;

  constructor(
    private readonly module: WebAssembly.Module,
    private readonly platform: Platform,
    private readonly policy: string,
    private readonly secrets: Uint8Array[],
  ) {
    this.review = new Side(platform, "review");
    this.sides = [this.review, new Side(platform, "shell"), new Side(platform, "sql")];
    const settings = this.start().frame;
    this.limits = { bytes: settings.number(), depth: settings.number() };
    this.rememberMs = settings.number();
    this.keepAuditMs = settings.number() || undefined;
    this.pendingReason = settings.text();
    this.needed = this.sides.filter(() => settings.number() === 1);
  }

  private start(): Instance {
    const { platform } = this;
    const view = (at: number, length: number) => new Uint8Array(memory.buffer, at, length);
    let hash: ReturnType<Sha256["start"]> | undefined;
    const host = {
      random: (at: number, length: number) => void crypto.getRandomValues(view(at, length)),
      sha256(at: number, length: number, digestAt: number) {
        const [sha256, bytes] = [platform.sha256 as Sha256, view(at, length)];
        if (!digestAt) hash ??= sha256.start();
        hash?.update(bytes);
        if (!digestAt) return;
        const [digest, out] = [hash?.digest("binary") ?? sha256.whole(bytes), view(digestAt, 32)];
        for (let index = 0; index < 32; index++) out[index] = digest.charCodeAt(index);
        hash = undefined;
      },
      consult: (side: number, at: number, length: number, answerAt: number, capacity: number) => {
        try {
          const answer = (this.sides[side] as Side).call(view(at, length)).subarray(0, capacity);
          view(answerAt, capacity).set(answer);
          return answer.length;
        } catch {
          return -1;
        }
      },
    };
    const { memory, reserve, call } = new WebAssembly.Instance(this.module, { host }).exports as unknown as Exports;
    const frame = new Frame(memory, (capacity, written) => this.guard(() => reserve(capacity, written)));
    frame.put(this.policy).putNumber(platform.sha256 ? HOST_HASH_FROM : 0);
    frame.put(platform.home?.()).put(platform.secretVariables?.(this.secrets).join("="));
    for (const secret of this.secrets) frame.putBytes(secret);
    if (frame.open(call(0, 0, frame.at - frame.start)).number()) throw readError(frame);
    this.instance = { call, frame };
    return this.instance;
  }

  private guard<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      throw this.trapped(cause);
    }
  }

  private trapped(cause: unknown): GateError {
    this.instance = this.proposer = undefined;
    return new GateError("core_failed", `the core stopped, and nothing was run: ${describe(cause)}`, { cause });
  }

  private current(): Instance {
    if (this.copying) throw misuse("a getter in the arguments must not call the gate");
    return this.instance ?? this.guard(() => this.start());
  }

  /** Starts the input of a call, after the latest tape. Nothing else may use the core until its answer is read. */
  begin(): Frame {
    const { frame } = this.current();
    frame.from = frame.heldLength;
    frame.at = frame.start + frame.from;
    return frame;
  }

  /** Copies `args`, reading each property once, and keeps their tape as that of `owner` or else the copy. */
  snapshot(args: unknown, owner?: Snapshot): Snapshot {
    const { frame } = this.current();
    frame.release();
    frame.at = frame.start;
    this.copying = true;
    try {
      const snapshot = { value: new TapeWriter(frame, this.limits).write(args === undefined ? {} : args) };
      frame.held = owner ?? snapshot;
      frame.heldLength = frame.at - frame.start;
      return snapshot;
    } finally {
      this.copying = false;
    }
  }

  /** Starts an input whose first field is the tape of `args`. */
  beginWith(args: Snapshot): Frame {
    if (this.current().frame.held !== args) this.snapshot(args.value, args);
    const frame = this.begin();
    frame.from = 0;
    return frame;
  }

  call(operation: Operation, input: Frame): Frame {
    const instance = this.current();
    let failed: number;
    try {
      failed = input.open(instance.call(operation, input.from, input.at - input.start)).number();
    } catch (cause) {
      throw this.trapped(cause);
    }
    if (failed) throw readError(input);
    return input;
  }
}
