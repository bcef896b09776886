// A review as elements. Nothing here decides what is shown.

import type { Review, ReviewField, ReviewWarning } from "../../index.js";
import { button, type Child, h, marked } from "./dom.js";
import { describeQuorum } from "./text.js";

const TITLES: Record<ReviewWarning["kind"], string> = {
  already_ran: "Already ran",
  may_have_run: "May have run",
  already_rejected: "Already rejected",
  hidden_characters: "Hidden characters",
  look_alike: "Look-alike",
  misleading_link: "Misleading link",
  repeated_field: "Repeated field",
  more: "Not everything is listed",
};

function drawWarning({ kind, field, message }: ReviewWarning): HTMLElement {
  const title = h("strong", "", TITLES[kind], field && [" in ", h("code", "", marked(field))]);
  return h("li", "", title, h("span", "", marked(message)));
}

function drawValue({ value, fold }: ReviewField): Child[] {
  const text = h("div", "value", marked(fold?.preview ?? value));
  if (!fold) return [text];
  const show = (isOpen: boolean) => {
    text.replaceChildren(marked(isOpen ? value : fold.preview));
    toggle.textContent = isOpen ? "Fold" : `Show all (${fold.rest})`;
    toggle.ariaExpanded = String(isOpen);
  };
  const toggle = button("", () => show(toggle.ariaExpanded !== "true"), "link");
  show(false);
  return [text, toggle];
}

function drawBefore(before: string): HTMLElement {
  return h("div", "before", "was ", h("span", "old", before ? marked(before) : "empty"));
}

function drawField(field: ReviewField, isFlagged: boolean): HTMLElement {
  const { path, change, before, note } = field;
  return h(
    "div",
    `field${isFlagged ? " flagged" : ""}${change ? " changed" : ""}`,
    h("dt", "path", marked(path), change && h("span", "badge", change === "added" ? "new" : change)),
    h("dd", "", drawValue(field), note && h("div", "note", note), before !== undefined && drawBefore(before)),
  );
}

function drawFields({ fields, earlier, warnings }: Review): HTMLElement {
  const flagged = new Set(warnings.map(({ field }) => field));
  const removed = (earlier?.removed ?? []).map(({ path, before }) =>
    h(
      "div",
      "field changed",
      h("dt", "path", marked(path), h("span", "badge", "removed")),
      h("dd", "", drawBefore(before)),
    ),
  );
  if (fields.length + removed.length === 0) return h("p", "note", "It has no arguments.");
  return h(
    "dl",
    "fields",
    fields.map((field) => drawField(field, flagged.has(field.path))),
    removed,
  );
}

function drawFacts(review: Review): HTMLElement {
  const fact = (name: string, ...value: Child[]) => h("div", "", h("dt", "", name), h("dd", "", value));
  return h(
    "dl",
    "facts",
    fact("Why it asks", marked(review.reason)),
    review.requester && fact("Requested by", marked(review.requester)),
    review.scope && fact("Scope", marked(review.scope)),
    review.quorums.map((quorum) => fact("Needs", marked(describeQuorum(quorum)))),
    fact("Digest", h("code", "digest", review.digest)),
  );
}

/** `clock` shows the time left. `secrets` is the button that reveals or masks them. */
export function drawReview(review: Review, clock: HTMLElement, secrets: Child): Child[] {
  const { tool, target, warnings, purpose, earlier } = review;
  return [
    h(
      "header",
      "",
      h("div", "", h("p", "eyebrow", "An agent wants to run"), h("h2", { tabIndex: -1 }, marked(tool))),
      clock,
    ),
    target && h("p", "target", marked(target)),
    warnings.length > 0 && h("ul", { className: "warnings", ariaLabel: "Warnings" }, warnings.map(drawWarning)),
    h("div", "bar", h("h3", "", "Exactly what will run"), secrets),
    earlier && h("p", "earlier", marked(earlier.message)),
    drawFields(review),
    purpose && h("div", "purpose", h("h3", "", "The agent's claim, not verified"), h("p", "", marked(purpose))),
    drawFacts(review),
  ];
}
