// The bytes that cross the wasm boundary. `src/wasm/frame.rs` is the other side.

import { Slab } from "./slab.js";

/** In the order of `OPERATIONS` in `src/wasm/operations.rs`. */
export enum Operation {
  Classify,
  Digest,
  CheckJson,
  Run,
  Resume,
  Approve,
  Reject,
  View,
  Finish,
  Relink,
  Checkpoint,
  Seal,
  Open,
  VerifyStart,
  VerifyEntries,
  VerifyEnd,
  ConcealHeader,
  SettleBoundary,
  BinaryBody,
  Grants,
  Protects,
  Challenge,
  Edit,
  Review,
  VerifyHeads,
  Resolve,
  Find,
  FixedLane,
  Withdraw,
}

const ABSENT = -1;
/** Up to this length, a loop beats the call to the native encoder. */
const SHORT_STRING = 24;
/** Untouched pages cost nothing and a move does, so the input grows in long strides. */
const LONGEST_STRIDE = 32 << 20;
const WINDOWS = 512;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Writes a call into an instance's memory, and reads the answer from it. */
export class Frame {
  memory = new Uint8Array(0);
  view = new DataView(this.memory.buffer);
  /** The bounds of the input buffer. */
  start = 0;
  end = 0;
  /** Where the next write happens. */
  at = 0;
  /** Arguments whose tape is still at the start of the input, and its length. */
  held: object | undefined;
  heldLength = 0;
  /** Where in the input the current call begins. */
  from = 0;
  private buffer = this.memory.buffer;
  private readonly windows = new Array<Uint8Array<ArrayBuffer> | undefined>(WINDOWS);
  private readonly windowStarts = new Int32Array(WINDOWS);
  private numbers = new Float64Array(0);
  private numberAt = 0;
  private answerText = "";
  private textAt = 0;
  private readonly slab = new Slab();
  private bytesAt = 0;

  constructor(
    private readonly wasmMemory: WebAssembly.Memory,
    private readonly reserve: (capacity: number, written: number) => number,
  ) {}

  /** Growing the memory detaches every view of it. */
  private refresh(): void {
    if (this.memory.length > 0) return;
    this.buffer = this.wasmMemory.buffer;
    this.memory = new Uint8Array(this.buffer);
    this.view = new DataView(this.buffer);
    this.numbers = new Float64Array(this.buffer);
  }

  release(): void {
    this.held = undefined;
    this.heldLength = 0;
  }

  grow(bytes: number): void {
    const written = this.at - this.start;
    const capacity = written + bytes + Math.min(LONGEST_STRIDE, 16 * written + 8192);
    this.start = this.reserve(capacity, written);
    this.end = this.start + capacity;
    this.at = this.start + written;
    this.refresh();
  }

  /** Making a view costs as much as hashing a block, and the same few places keep coming up. */
  window(at: number, length: number): Uint8Array<ArrayBuffer> {
    const slot = (at + 7 * length) & (WINDOWS - 1);
    const cached = this.windows[slot];
    // A detached view has length 0, so an empty one cannot be trusted.
    if (length > 0 && this.windowStarts[slot] === at && cached?.length === length) return cached;
    this.windowStarts[slot] = at;
    const window = new Uint8Array(this.buffer, at, length);
    this.windows[slot] = window;
    return window;
  }

  putNumber(number: number): this {
    if (this.at + 8 > this.end) this.grow(8);
    this.view.setFloat64(this.at, number, true);
    this.at += 8;
    return this;
  }

  put(text: string | undefined): this {
    if (typeof text !== "string") return this.putBytes(undefined);
    const { length } = text;
    if (this.at + 4 + 3 * length > this.end) this.grow(4 + 3 * length);
    const from = this.at + 4;
    const short = length <= SHORT_STRING ? this.encodeShort(text, from) : -1;
    this.at = short < 0 ? this.encode(text, from) : short;
    this.view.setInt32(from - 4, this.at - from, true);
    return this;
  }

  putBytes(bytes: Uint8Array | undefined): this {
    const size = 4 + (bytes === undefined ? 0 : bytes.length);
    if (this.at + size > this.end) this.grow(size);
    this.view.setInt32(this.at, bytes === undefined ? ABSENT : bytes.length, true);
    if (bytes !== undefined) this.memory.set(bytes, this.at + 4);
    this.at += size;
    return this;
  }

  /** Writes UTF-8 at `from`, and gives its end. */
  encode(text: string, from: number): number {
    return from + encoder.encodeInto(text, this.window(from, 3 * text.length)).written;
  }

  /** Likewise, but gives -1 at a lone surrogate. */
  encodeShort(text: string, from: number): number {
    const { memory } = this;
    let at = from;
    for (let index = 0, { length } = text; index < length; index++) {
      let point = text.charCodeAt(index);
      if (point < 0x80) {
        memory[at++] = point;
        continue;
      }
      if (point < 0x800) {
        memory[at++] = 0xc0 | (point >> 6);
      } else {
        if ((point & 0xf800) === 0xd800) {
          point = text.codePointAt(index++) as number;
          if (point < 0x1_0000) return -1;
          memory[at++] = 0xf0 | (point >> 18);
          memory[at++] = 0x80 | ((point >> 12) & 63);
        } else memory[at++] = 0xe0 | (point >> 12);
        memory[at++] = 0x80 | ((point >> 6) & 63);
      }
      memory[at++] = 0x80 | (point & 63);
    }
    return at;
  }

  /** Starts to read the answer at `address`. */
  open(address: number): this {
    this.refresh();
    this.numberAt = address >> 3;
    const textAddress = this.index();
    const textLength = this.index();
    const bytesAddress = this.index();
    const bytesLength = this.index();
    if (textLength > 0) this.answerText = decoder.decode(this.window(textAddress, textLength));
    if (bytesLength > 0) this.bytesAt = this.slab.append(this.window(bytesAddress, bytesLength));
    this.textAt = 0;
    return this;
  }

  number(): number {
    return this.numbers[this.numberAt++] as number;
  }

  /** A count, length or address. The limits on arguments keep memory below 2 GiB. */
  index(): number {
    return this.number() | 0;
  }

  optional(): string | undefined {
    const length = this.number() | 0;
    if (length < 0) return undefined;
    this.textAt += length;
    return this.answerText.slice(this.textAt - length, this.textAt);
  }

  text(): string {
    return this.optional() ?? "";
  }

  texts(): string[] {
    return Array.from({ length: this.index() }, () => this.text());
  }

  bytes(): Uint8Array<ArrayBuffer> {
    const length = this.index();
    this.bytesAt += length;
    return new Uint8Array(this.slab.buffer, this.bytesAt - length, length);
  }

  /** A view of wasm memory, valid until the next call. */
  inPlace(): Uint8Array<ArrayBuffer> {
    return this.window(this.index(), this.index());
  }

  heldTape(): Uint8Array {
    return this.slab.copy(this.window(this.start + 4, this.heldLength - 4));
  }
}
