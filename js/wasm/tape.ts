import type { Json } from "../types.js";
import type { Frame } from "./frame.js";
import { explain, InvalidValue, type Limits, notJson, within } from "./invalid-value.js";

/** As in `src/args/tape.rs`. */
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

/** Its UTF-8 has a length that fits in one byte, and a loop encodes it faster than the native call. */
const SHORT_STRING = 64;
const LONG = 0xff;
const WIDE_OBJECT = 128;
/** Room for a tag and a double, or a tag and a long length. */
const HEADER = 9;
/** No tape is more than this many times as long as its JSON text. */
const MOST_EXPANSION = 3;

/** Also true of another realm's plain objects, such as those of a test runner's sandbox. */
function isPlain(prototype: object | null): boolean {
  if (prototype === Object.prototype || prototype === null) return true;
  return (
    Object.getPrototypeOf(prototype) === null &&
    (Object.hasOwn(prototype, "isPrototypeOf") || Reflect.ownKeys(prototype).length === 0)
  );
}

/** Writes a value's tape into a frame and copies the value, in one pass, so the two cannot differ. */
export class TapeWriter {
  constructor(
    private readonly frame: Frame,
    private readonly limits: Limits,
  ) {}

  write(value: unknown): Json {
    try {
      this.room(HEADER);
      this.frame.at += 4;
      const copy = this.value(value, 1);
      this.close(4);
      return copy;
    } catch (thrown) {
      throw explain(thrown, this.limits);
    }
  }

  private room(bytes: number): void {
    const { frame } = this;
    if (frame.at + bytes <= frame.end) return;
    // The core checks the exact size. This stops shared references from making a small value endless.
    if (Math.max(frame.at - frame.start, bytes) > MOST_EXPANSION * this.limits.bytes + 2 * HEADER)
      throw new InvalidValue("", "bytes");
    frame.grow(bytes);
  }

  /** Fills in the length of what began at `content`. An offset, since the buffer may have moved. */
  private close(content: number): void {
    const { view, start, at } = this.frame;
    view.setInt32(start + content - 4, at - start - content, true);
  }

  private text(text: string, isKey: boolean): void {
    const { frame } = this;
    const { length } = text;
    this.room(HEADER + 3 * length);
    const { at } = frame;
    let end: number;
    if (length <= SHORT_STRING) {
      end = frame.encodeShort(text, at + 1);
      frame.memory[at] = end - at - 1;
    } else {
      end = text.isWellFormed() ? frame.encode(text, at + 5) : -1;
      frame.memory[at] = LONG;
      frame.view.setInt32(at + 1, end - at - 5, true);
    }
    if (end < 0) throw new InvalidValue(`has ${isKey ? "a key with " : ""}a lone surrogate; pass text.toWellFormed()`);
    frame.at = end;
  }

  private value(value: unknown, level: number): Json {
    const { frame } = this;
    this.room(HEADER);
    const { memory, at } = frame;
    frame.at = at + 1;
    if (typeof value === "string") {
      memory[at] = Tag.String;
      this.text(value, false);
      return value;
    }
    if (typeof value === "number") {
      if ((value | 0) === value) {
        memory[at] = Tag.Integer;
        frame.view.setInt32(at + 1, value, true);
        frame.at = at + 5;
        // The digest spells -0 as 0, so that is what runs.
        return value | 0;
      }
      if (!Number.isFinite(value)) throw notJson(value);
      memory[at] = Tag.Double;
      frame.view.setFloat64(at + 1, value, true);
      frame.at = at + 9;
      return value;
    }
    if (typeof value === "boolean" || value === null) {
      memory[at] = value === null ? Tag.Null : value ? Tag.True : Tag.False;
      return value;
    }
    if (typeof value !== "object") throw notJson(value);
    if (level > this.limits.depth) throw new InvalidValue("", "depth");
    const isList = Array.isArray(value);
    memory[at] = isList ? Tag.List : Tag.Object;
    frame.at = at + 5;
    const content = frame.at - frame.start;
    const copy = isList ? this.list(value, level) : this.object(value as Record<string, unknown>, level);
    this.close(content);
    return copy;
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
    if (!isPlain(Object.getPrototypeOf(object))) throw notJson(object);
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
