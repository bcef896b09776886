import type { AuditEntry } from "../../../index.js";
import { button, h } from "../../element/dom.js";
import { describeEntry, escapeHidden } from "../../element/text.js";
import { PAGE_SIZE } from "../routes.js";
import { read, write } from "./api.js";

const TYPING_PAUSE_MS = 200;
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function auditView(): HTMLElement {
  const search = h("input", {
    type: "search",
    placeholder: "Tool, person, scope, event or request id",
    ariaLabel: "Search the audit",
  });
  const list = h("ol", "timeline");
  const status = h("p", { className: "note", role: "status" });
  const verdict = h("p", { role: "status" });
  const older = button("Show older", () => find(next));
  let next: string | undefined;
  let latest = 0;
  let typing: ReturnType<typeof setTimeout> | undefined;

  function drawEntry(entry: AuditEntry): HTMLElement {
    const { at, event, tool = "", request } = entry;
    const follow = () => {
      search.value = String(request);
      return find(undefined);
    };
    return h(
      "li",
      { className: `event-${event}` },
      h("time", "note", Number.isFinite(at) ? times.format(at) : ""),
      h("strong", "", escapeHidden(String(event))),
      h("div", "", h("code", "", escapeHidden(String(tool))), h("p", "note", describeEntry(entry))),
      request && button(`…${escapeHidden(String(request).slice(-8))}`, follow, "link"),
    );
  }

  /** The server looks at a slice at a time, so a rare word takes several calls. */
  async function find(from: string | undefined): Promise<void> {
    const turn = ++latest;
    older.hidden = true;
    status.textContent = "Searching…";
    if (from === undefined) list.replaceChildren();
    try {
      for (let cursor = from, found = 0; ; ) {
        const page = await read("audit", { text: search.value, ...(cursor && { cursor }) });
        if (turn !== latest) return;
        list.append(...page.entries.map(drawEntry));
        found += page.entries.length;
        next = cursor = page.cursor;
        if (!cursor || found >= PAGE_SIZE || !list.isConnected) break;
      }
      older.hidden = !next;
      status.textContent = next ? "" : list.childElementCount > 0 ? "That is all." : "No entry matches.";
    } catch (error) {
      status.textContent = (error as Error).message;
    }
  }

  async function verify(): Promise<void> {
    verdict.className = "note";
    verdict.textContent = "Verifying…";
    const report = await write("verify", {}).catch((error) => ({ ok: false as const, problem: error.message }));
    verdict.className = report.ok ? "good" : "problem";
    verdict.textContent = report.ok
      ? `All ${report.entries.toLocaleString()} entries verify.`
      : escapeHidden(report.problem);
  }

  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(find, TYPING_PAUSE_MS, undefined);
  };
  find(undefined);
  const tools = h("div", "tools", search, button("Verify the chain", verify));
  return h("section", "card stack", h("h2", "", "Audit"), tools, verdict, list, status, h("div", "", older));
}
