// A review as lines of text. Whatever the agent wrote stands behind a gutter, so it cannot pass for ours.

import picocolors from "picocolors";
import wrapAnsi from "wrap-ansi";
import type { Review, ReviewField } from "../../index.js";
import { describeQuorum, splitMarks, timeLeft } from "../element/text.js";

export interface Screen {
  isTTY?: boolean;
  columns?: number;
  hasColors?(): boolean;
}

/** Wrapping takes time in the square of a word's length. */
const PIECE = /.{1,2000}(?![^⟦]{0,24}⟧)|.{1,2000}/gsu;
const BLANK = /^U\+00(09|0A|0D|20)\b/;

/**
 * A review as text for a terminal. With `whole`, long values are not folded.
 *
 * @example
 * console.log(drawReview(await gate.review(id), process.stdout, false));
 */
export function drawReview(review: Review, screen: Screen, whole: boolean): string {
  const paint = picocolors.createColors(screen.isTTY === true && screen.hasColors?.() === true);
  const mark = (code: string) => (BLANK.test(code) ? paint.dim : paint.inverse)(`⟦${code}⟧`);
  const marked = (text: string) =>
    splitMarks(text)
      .map((part, index) => (index % 2 ? mark(part) : part))
      .join("");
  const lines: string[] = [];
  const plain = (text: string) => text;

  function add(lead: string, text: string, style = plain, follow = " ".repeat(lead.length)): void {
    const width = screen.isTTY && Math.max(20, (screen.columns || 80) - lead.length - 1);
    const wrap = (line: string) => (width ? wrapAnsi(line, width, { hard: true, trim: false }).split("\n") : line);
    const pieces = text.split("\n").flatMap((line) => (width && line.match(PIECE)) || line);
    const rows = pieces.flatMap((piece) => wrap(style(marked(piece))));
    for (const [index, row] of rows.entries()) lines.push(paint.dim(index === 0 ? lead : follow) + row);
  }
  const quote = (text: string, style = plain) => add("    │ ", text, style, "    │ ");
  const fact = (name: string, text: string | undefined) => text && add(name.padEnd(14), text);

  function field({ path, value, note, fold, change, before }: ReviewField): void {
    const notes = [change === "added" ? "new" : change, note].filter(Boolean).join(", ");
    add("  ", notes ? `${path}  (${notes})` : path, paint.bold, "  … ");
    quote(fold && !whole ? fold.preview : value);
    if (fold && !whole) add("    └ ", `folded: ${fold.rest}`, paint.cyan);
    if (before !== undefined) add("    was ", before, paint.dim, "    was ");
  }

  add("Run ", `${review.tool}?`, paint.bold, "  … ");
  if (review.target) add("    ", review.target, paint.bold, "  … ");
  lines.push("");
  if (review.fields.length === 0) add("  ", "It has no arguments.");
  review.fields.forEach(field);
  for (const { path, before } of review.earlier?.removed ?? []) {
    add("  ", `${path}  (removed)`, paint.bold, "  … ");
    add("    was ", before, paint.dim, "    was ");
  }
  if (review.purpose) {
    lines.push("", "The agent's claim, not verified");
    quote(review.purpose, paint.italic);
  }
  lines.push("");
  fact("Why it asks", review.reason);
  fact("Earlier", review.earlier?.message);
  fact("Requested by", review.requester);
  fact("Scope", review.scope);
  for (const quorum of review.quorums) fact("Needs", describeQuorum(quorum));
  fact("Must be typed", review.retype.map(({ field }) => field).join(", "));
  fact("Request", `${review.id}, ${timeLeft(review.millisecondsLeft)}`);
  // Whole on one line, to be copied.
  lines.push(paint.dim("Digest".padEnd(14)) + review.digest);
  // Last, so that no long value can scroll them out of sight.
  if (review.warnings.length > 0) lines.push("");
  for (const { field, message } of review.warnings)
    add("Warning  ", field ? `${field}: ${message}` : message, paint.yellow);
  return `${lines.join("\n")}\n`;
}
