const SLAB_BYTES = 16 << 10;

export function concat(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Copies short byte strings into shared buffers, since making an ArrayBuffer costs more than a whole step. */
export class Slab {
  buffer = new ArrayBuffer(0);
  private bytes = new Uint8Array(this.buffer);
  private used = 0;

  /** Gives the place of the copy in `buffer`. */
  append(source: Uint8Array): number {
    if (this.used + source.length > this.bytes.length) {
      this.buffer = new ArrayBuffer(Math.max(SLAB_BYTES, source.length));
      this.bytes = new Uint8Array(this.buffer);
      this.used = 0;
    }
    this.bytes.set(source, this.used);
    this.used += source.length;
    return this.used - source.length;
  }

  copy(source: Uint8Array): Uint8Array {
    if (source.length > SLAB_BYTES / 2) return source.slice();
    const at = this.append(source);
    return new Uint8Array(this.buffer, at, source.length);
  }
}
