// Arguments as a tape (see `src/args/tape.rs`), which a host can write several times faster than JSON text.

import type { Json } from "../outcomes.js";
import { explain, InvalidValue, type Limits, notJson, within } from "./invalid-value.js";
import { jsonFormOf } from "./rich-values.js";

enum Tag {
  Null,
  False,
  True,
  Integer,
  Double,
  String,
  List,
  Object,
}

/** Up to this length, copying ASCII in a loop is faster than calling the encoder. */
const SHORT_STRING = 64;
const LONG = 0xff;
const WIDE_OBJECT = 128;
/** Room for a tag and a double, or a tag and a long length. */
const HEADER = 9;
/** No tape is more than this many times as long as its JSON text. */
const MOST_EXPANSION = 3;
const FIRST_BUFFER = 4096;
const LARGEST_KEPT_BUFFER = 8 << 20;

/** A private copy of some arguments, which nothing outside the gate can change. */
export interface Snapshot {
  value: Json;
  tape: Uint8Array;
  /** The value that was copied, if it held dates or the like. It tells where to put them back. */
  shape?: unknown;
}

const encoder = new TextEncoder();
/** The buffer of the last tape. A writer takes it while it works, since a getter may call the gate. */
let spare: { view: DataView; bytes: Uint8Array } | undefined;

/** Also true of another realm's plain objects, such as those of a test runner's sandbox. */
function isPlain(prototype: object | null): boolean {
  if (prototype === Object.prototype || prototype === null) return true;
  return (
    Object.getPrototypeOf(prototype) === null &&
    (Object.hasOwn(prototype, "isPrototypeOf") || Reflect.ownKeys(prototype).length === 0)
  );
}

/** Writes a value's tape and copies the value in one pass, so the two cannot differ. */
class TapeWriter {
  bytes = spare?.bytes ?? new Uint8Array(FIRST_BUFFER);
  view = spare?.view ?? new DataView(this.bytes.buffer);
  at = 0;
  hasRichValues = false;

  constructor(
    private readonly limits: Limits,
    private readonly takesRichValues: boolean,
  ) {}

  private room(size: number): void {
    if (this.at + size <= this.bytes.length) return;
    // The core checks the exact size. This stops shared references from making a small value endless.
    if (Math.max(this.at, size) > MOST_EXPANSION * this.limits.bytes + 2 * HEADER) throw new InvalidValue("", "bytes");
    const larger = new Uint8Array(2 * this.at + size);
    larger.set(this.bytes.subarray(0, this.at));
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }

  private copyAscii(text: string): boolean {
    const { bytes, at } = this;
    const { length } = text;
    for (let index = 0; index < length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      bytes[at + 1 + index] = code;
    }
    bytes[at] = length;
    this.at = at + 1 + length;
    return true;
  }

  private text(text: string, isKey: boolean): void {
    this.room(HEADER + 3 * text.length);
    if (text.length <= SHORT_STRING && this.copyAscii(text)) return;
    if (!text.isWellFormed())
      throw new InvalidValue(`has ${isKey ? "a key with " : ""}a lone surrogate; pass text.toWellFormed()`);
    const { written } = encoder.encodeInto(text, this.bytes.subarray(this.at + 5));
    this.bytes[this.at] = LONG;
    this.view.setInt32(this.at + 1, written, true);
    this.at += 5 + written;
  }

  private number(value: number): number {
    const { bytes, view, at } = this;
    if ((value | 0) === value) {
      bytes[at] = Tag.Integer;
      view.setInt32(at + 1, value, true);
      this.at = at + 5;
      // The digest spells -0 as 0, so that is what runs.
      return value | 0;
    }
    if (!Number.isFinite(value)) throw notJson(value);
    bytes[at] = Tag.Double;
    view.setFloat64(at + 1, value, true);
    this.at = at + 9;
    return value;
  }

  value(value: unknown, level: number): Json {
    this.room(HEADER);
    if (typeof value === "string") {
      this.bytes[this.at++] = Tag.String;
      this.text(value, false);
      return value;
    }
    if (typeof value === "number") return this.number(value);
    if (typeof value === "boolean" || value === null) {
      this.bytes[this.at++] = value === null ? Tag.Null : value ? Tag.True : Tag.False;
      return value;
    }
    const isList = Array.isArray(value);
    if (!isList && (typeof value !== "object" || !isPlain(Object.getPrototypeOf(value))))
      return this.rich(value, level);
    if (level > this.limits.depth) throw new InvalidValue("", "depth");
    this.bytes[this.at] = isList ? Tag.List : Tag.Object;
    this.at += 5;
    const content = this.at;
    const copy = isList ? this.list(value, level) : this.object(value as Record<string, unknown>, level);
    this.view.setInt32(content - 4, this.at - content, true);
    return copy;
  }

  private rich(value: unknown, level: number): Json {
    const form = this.takesRichValues ? jsonFormOf(value) : undefined;
    if (form === undefined) throw notJson(value);
    this.hasRichValues = true;
    return this.value(form, level);
  }

  private list(list: unknown[], level: number): Json {
    const length = list.length;
    if (length > this.limits.bytes) throw new InvalidValue("", "bytes");
    const copy: Json[] = new Array(length);
    let index = 0;
    try {
      for (; index < length; index++) copy[index] = this.value(list[index], level + 1);
    } catch (thrown) {
      throw within(thrown, list, index);
    }
    return copy;
  }

  private object(object: Record<string, unknown>, level: number): Json {
    const names = Object.keys(object);
    // With no prototype it is a hash table from the start, so V8 makes no shape for each key.
    const isWide = names.length > WIDE_OBJECT;
    const copy: Record<string, Json> = isWide ? Object.create(null) : {};
    let key = "";
    try {
      for (const name of names) {
        key = name;
        const member = object[name];
        if (member === undefined) continue;
        this.text(name, true);
        const value = this.value(member, level + 1);
        if (name !== "__proto__") copy[name] = value;
        else Object.defineProperty(copy, name, { value, enumerable: true, writable: true, configurable: true });
      }
    } catch (thrown) {
      throw within(thrown, object, key);
    }
    return isWide ? Object.setPrototypeOf(copy, Object.prototype) : copy;
  }
}

/** Copies `args`, reading each property once. A schema's output may hold rich values, such as dates. */
export function snapshot(args: unknown, limits: Limits, takesRichValues = false): Snapshot {
  const writer = new TapeWriter(limits, takesRichValues);
  spare = undefined;
  try {
    const value = writer.value(args === undefined ? {} : args, 1);
    const tape = writer.bytes.slice(0, writer.at);
    return writer.hasRichValues ? { value, tape, shape: args } : { value, tape };
  } catch (thrown) {
    throw explain(thrown, limits);
  } finally {
    if (writer.bytes.length <= LARGEST_KEPT_BUFFER) spare = writer;
  }
}
