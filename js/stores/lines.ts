const decoder = new TextDecoder();

/** The entries in the `lines` of a commit. */
export function splitLines(lines: Uint8Array): string[] {
  return decoder.decode(lines).split("\n").slice(0, -1);
}
