// `JSON.parse` rounds a 64-bit integer. While a message is an object, such a number is kept as a marked string.

import { createScanner } from "jsonc-parser";
import type { Message } from "./messages.js";

/** It is random, so that no string of a message can pass for a number. */
const MARK = `number-${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Quotes each number that parsing and printing would change. The text may be any run of whole JSON tokens. */
export function protectNumbers(text: string): string {
  const scanner = createScanner(text, true);
  let protectedText = "";
  let copied = 0;
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    if (!NUMBER.test(token) || String(Number(token)) === token) continue;
    protectedText += `${text.slice(copied, scanner.getTokenOffset())}"${MARK}${token}"`;
    copied = scanner.getPosition();
  }
  return protectedText + text.slice(copied);
}

export const parseExactly = (line: string): Message => JSON.parse(protectNumbers(line));
export const restoreNumbers = (text: string): string => text.replace(MARKED, "$1");
export const spellExactly = (message: Message): string => restoreNumbers(JSON.stringify(message));

/** The text of a message after `change`, with every number as it was written. */
export function rewrite(line: string, change: (message: Message) => void = () => {}): string {
  const message = parseExactly(line);
  change(message);
  return spellExactly(message);
}
