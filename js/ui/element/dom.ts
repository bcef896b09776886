import { splitMarks } from "./text.js";

export type Child = Node | string | false | undefined;

/** Strings become text nodes. Nothing here parses markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> | string,
  ...children: (Child | readonly Child[])[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? properties && { className: properties } : properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** Past this, marks keep their brackets instead of each becoming an element. */
const MOST_MARKS = 2000;
const BLANKS: Record<string, string> = { "U+0009": "tab", "U+000D": "CR", "U+000A": "line break", "U+0020": "space" };

/** A string of a review. */
export function marked(text: string): HTMLElement {
  const parts = splitMarks(text);
  const drawn = parts.slice(0, 2 * MOST_MARKS).map((part, index) => {
    if (index % 2 === 0) return part;
    const blank = BLANKS[part.slice(0, 6).trim()];
    return h("span", blank ? { className: "mark blank", title: blank } : "mark", part);
  });
  const rest = parts.slice(2 * MOST_MARKS).map((part, index) => (index % 2 ? `⟦${part}⟧` : part));
  return h("bdi", { dir: "ltr" }, drawn, rest.join(""));
}

export function button(label: string, onclick: () => unknown, className = ""): HTMLButtonElement {
  return h("button", { type: "button", className, onclick }, label);
}
