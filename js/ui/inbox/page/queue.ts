import type { Queue, RequestSummary } from "../../../index.js";
import { button, h, marked } from "../../element/dom.js";
import { timeLeft } from "../../element/text.js";
import { PAGE_SIZE } from "../routes.js";

/** The list of pending requests. Rows are kept from one update to the next, and with them the focus. */
export class QueueList {
  offset = 0;
  private readonly rows = new Map<string, { item: HTMLElement; link: HTMLElement; left: HTMLElement }>();
  private readonly list = h("ol", "requests");
  private readonly count = h("p", { className: "note", role: "status" });
  private readonly back = button("Previous", () => this.turn(-PAGE_SIZE));
  private readonly forward = button("Next", () => this.turn(PAGE_SIZE));
  readonly element = h(
    "section",
    { className: "queue", ariaLabel: "Pending requests" },
    h("div", "heading", h("h2", "", "Pending"), this.count),
    this.list,
    h("div", "tools", this.back, this.forward),
  );

  constructor(private readonly refresh: () => unknown) {}

  private turn(by: number): void {
    this.offset = Math.max(0, this.offset + by);
    this.refresh();
  }

  private row({ id, tool, headline, scope, requester }: RequestSummary) {
    const left = h("span", "note");
    const from = [requester, scope].filter(Boolean).join(" · ");
    const link = h(
      "a",
      { href: `#/request/${id}` },
      h("span", "heading", h("strong", "", marked(tool)), left),
      h("span", "clipped", marked(headline)),
      from && h("span", "note clipped", marked(from)),
    );
    return { item: h("li", "", link), link, left };
  }

  /** How often the same request has been made, where that is more than once. */
  showRepeats(counts: Record<string, number>): void {
    for (const [id, { left }] of this.rows) if ((counts[id] ?? 0) > 1) left.textContent += ` · ×${counts[id]}`;
  }

  select(id: string | undefined): void {
    for (const [other, { link }] of this.rows) link.ariaCurrent = other === id ? "true" : null;
  }

  update({ total, requests }: Queue): void {
    if (requests.length === 0 && this.offset > 0) this.turn(-PAGE_SIZE);
    for (const [id, { item }] of this.rows) {
      if (requests.some((request) => request.id === id)) continue;
      item.remove();
      this.rows.delete(id);
    }
    for (const [index, request] of requests.entries()) {
      const row = this.rows.get(request.id) ?? this.row(request);
      this.rows.set(request.id, row);
      row.left.textContent = timeLeft(request.millisecondsLeft);
      if (this.list.children[index] !== row.item) this.list.insertBefore(row.item, this.list.children[index] ?? null);
    }
    const range = total > PAGE_SIZE ? `${this.offset + 1} to ${this.offset + requests.length} of ` : "";
    const count = total === 0 ? "Nothing waits for you" : `${range}${total.toLocaleString()} waiting`;
    if (this.count.textContent !== count) this.count.textContent = count;
    this.back.hidden = this.offset === 0;
    this.forward.hidden = this.offset + PAGE_SIZE >= total;
  }
}
