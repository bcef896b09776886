// The forms under a review.

import type { Json, Review } from "../../index.js";
import { button, type Child, h, marked } from "./dom.js";
import { escapeHidden } from "./text.js";

/** So that a click that was meant for what stood here before cannot approve. */
const ARMING_MS = 600;

function form(submit: () => void, ...children: (Child | Child[])[]): HTMLFormElement {
  const onsubmit = (event: Event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit }, ...children);
}

const labelled = (label: Child, control: HTMLElement) => h("label", "", h("span", "", label), control);

export function approveForm(
  { retype, warnings, quorums }: Review,
  approve: ((typed: Record<string, string>) => void) | undefined,
  others: Child[],
): HTMLElement {
  const refuse = (event: Event) => event.preventDefault();
  const inputs = retype.map(({ field, prompt }) => {
    const input = h("input", {
      required: true,
      autocomplete: "off",
      spellcheck: false,
      onpaste: refuse,
      ondrop: refuse,
    });
    input.autocapitalize = "off";
    return { field, input, label: labelled(marked(prompt), input) };
  });
  const verb = quorums.length > 0 ? "Sign and approve" : "Approve";
  const isWarned = warnings.length > 0;
  const submit = h(
    "button",
    { className: isWarned ? "wary" : "primary", disabled: true },
    isWarned ? `${verb} anyway` : verb,
  );
  setTimeout(() => submit.removeAttribute("disabled"), ARMING_MS);
  return form(
    () => approve?.(Object.fromEntries(inputs.map(({ field, input }) => [field, input.value]))),
    approve && inputs.map(({ label }) => label),
    h("div", "buttons", others, approve && submit),
  );
}

export function rejectForm(reject: (reason: string) => void, cancel: () => void): HTMLElement {
  const reason = h("textarea", { rows: 2, maxLength: 4000 });
  return form(
    () => reject(reason.value),
    labelled("Reason, which the agent will read", reason),
    h("div", "buttons", button("Cancel", cancel), h("button", "danger", "Reject request")),
  );
}

/** One box for each argument. `edit` gets the JSON text of them all, so that the gate is what parses it. */
export function editForm(
  { fields }: Review,
  args: Json,
  edit: (argsJson: () => string) => void,
  cancel: () => void,
): HTMLElement {
  const isObject = typeof args === "object" && args !== null && !Array.isArray(args);
  const boxes = (isObject ? Object.entries(args) : [["args", args] as const]).map(([name, value]) => {
    // A text box would hide or drop some characters, so a string that has any is edited as JSON.
    const isPlain = typeof value === "string" && value.split("\n").every((line) => escapeHidden(line) === line);
    const text = isPlain ? value : JSON.stringify(value, null, 2).split("\n").map(escapeHidden).join("\n");
    const box = h("textarea", { value: text, rows: Math.min(10, text.split("\n").length), spellcheck: false });
    const json = () => {
      if (isPlain) return JSON.stringify(box.value);
      try {
        JSON.parse(box.value);
      } catch {
        throw new Error(`${escapeHidden(name)} must be valid JSON`);
      }
      return box.value;
    };
    const label = labelled(escapeHidden(name) + (isPlain ? "" : " (JSON)"), box);
    const isWithin = (path: string) => !isObject || path.replace(/^\["/, "").startsWith(name);
    const reveal = button(`Reveal ${escapeHidden(name)} to edit it`, () => reveal.replaceWith(label), "link");
    return { name, json, label: fields.some(({ path, secret }) => secret && isWithin(path)) ? reveal : label };
  });
  const members = () => boxes.map(({ name, json }) => (isObject ? `${JSON.stringify(name)}:${json()}` : json())).join();
  return form(
    () => edit(() => (isObject ? `{${members()}}` : members())),
    h("p", "note", "The edit becomes a new request. You will see it before you approve it."),
    boxes.map(({ label }) => label),
    h("div", "buttons", button("Cancel", cancel), h("button", "primary", "Review the edit")),
  );
}
