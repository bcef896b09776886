import { bind } from "../../generated/core.js";
import { describe, type ErrorCode, GateError, misuse } from "../errors.js";
import type { Json } from "../types.js";
import { Frame, type Operation } from "./frame.js";
import { Modules } from "./modules.js";
import { TapeWriter } from "./tape.js";
import type { Limits } from "./unfit.js";

/** A native SHA-256, lent to the core for large arguments. */
export interface Sha256 {
  update(bytes: Uint8Array): void;
  /** Hashes the last bytes, gives the hex digest, and starts over. */
  finish(bytes: Uint8Array): string;
}

/** What differs from one JavaScript runtime to another. */
export interface Platform {
  wasm(name: "core" | "sql" | "review"): WebAssembly.Module | Promise<WebAssembly.Module>;
  sha256?(): Sha256;
  /** The directory that the user has chosen for the gate's own files. */
  home?(): string | undefined;
}

/** A private copy of some arguments, which nothing outside the gate can change. */
export interface Snapshot {
  value: Json;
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
  readonly inspectsSql: boolean;
  readonly hasApprovers: boolean;
  readonly modules: Modules;
  /** The call whose proposal the instance holds. */
  proposer: object | undefined;
  private instance: Instance | undefined;
  private copying = false;

  constructor(
    private readonly module: WebAssembly.Module,
    private readonly platform: Platform,
    private readonly policy: unknown,
    private readonly secrets: Uint8Array[],
  ) {
    this.modules = new Modules(platform);
    const settings = this.start().frame;
    this.limits = { bytes: settings.number(), depth: settings.number() };
    this.rememberMs = settings.number();
    this.keepAuditMs = settings.number() || undefined;
    this.pendingReason = settings.text();
    this.inspectsSql = settings.number() === 1;
    this.hasApprovers = settings.number() === 1;
  }

  private start(): Instance {
    const wasm = bind();
    const { memory } = wasm.initSync({ module: this.module });
    const frame = new Frame(memory, (capacity, written) => this.guard(() => wasm.reserve(capacity, written)));
    const { platform } = this;
    const answer = wasm.configure(this.policy, this.secrets, platform.sha256?.(), this.modules, platform.home?.());
    if (frame.open(answer).number()) throw readError(frame);
    this.instance = { call: wasm.call, frame };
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
