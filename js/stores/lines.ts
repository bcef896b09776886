const decoder = new TextDecoder();

/** The entries in the `lines` of a commit. */
export function splitLines(lines: Uint8Array): string[] {
  return decoder.decode(lines).split("\n").slice(0, -1);
}

/** For SQL's LIKE, with a backslash as its escape. */
export function likePattern(contains: string): string {
  return `%${contains.replace(/[%_\\]/g, "\\$&")}%`;
}
