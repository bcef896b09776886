/**
 * Takes a text in pieces, and gives each line that is not blank once it has ended. Since Node 24 `readline` also
 * ends a line at U+2028, which JSON leaves as it is in a string.
 */
export function lineSplitter(): (piece: string) => string[] {
  let open = "";
  return (piece) => {
    const lines = piece.split(/[\r\n]/);
    lines[0] = open + lines[0];
    open = lines.pop() ?? "";
    return lines.filter((line) => line.trim() !== "");
  };
}
