import type { Queue } from "../../../index.js";
import { h } from "../../element/dom.js";
import type { ReviewActions, ReviewElement } from "../../element/element.js";
import { describeRemaining } from "../../element/text.js";
import type { Api, Refusal } from "./api.js";
import type { signWithPasskey } from "./passkeys.js";

/** The request that is open. No other opens by itself after a decision, so one click never decides two. */
export class Detail {
  id: string | undefined;
  private shown: ReviewElement | undefined;
  /** The requests whose decisions are under way. */
  private readonly deciding = new Set<string | undefined>();
  private readonly content = h("div", "");
  readonly element = h(
    "section",
    { className: "detail", ariaLabel: "Request" },
    h("a", { className: "back", href: "#/" }, "← All requests"),
    this.content,
  );

  private readonly actions: ReviewActions = {
    approve: (review, typed) =>
      this.decide(async () => {
        const assertion = review.quorums.length > 0 ? await this.sign(review) : undefined;
        const { remaining } = await this.api.write("approve", {
          id: review.id,
          digest: review.digest,
          typed,
          assertion,
        });
        if (remaining > 0) this.say("Your approval counts", describeRemaining(remaining), review.id);
        else this.say("Approved", "The agent can now run this action, once.", review.id);
      }),
    reject: ({ id }, reason) =>
      this.decide(async () => {
        await this.api.write("reject", { id, reason });
        this.say("Rejected", "It will not run, and the agent is told why.", id);
      }),
    reveal: ({ id }) => this.api.write("reveal", { id }),
    args: ({ id }) => this.api.write("args", { id }),
    edit: ({ id, digest }, argsJson) =>
      this.decide(async () => {
        const edited = await this.api.write("edit", { id, digest, argsJson });
        this.shown = undefined;
        location.hash = `#/request/${edited.id}`;
      }),
  };

  constructor(
    private readonly api: Api,
    private readonly sign: typeof signWithPasskey,
    private readonly refresh: () => unknown,
  ) {}

  private async decide(work: () => Promise<void>): Promise<void> {
    const { id } = this;
    this.deciding.add(id);
    try {
      await work();
    } finally {
      this.deciding.delete(id);
      this.refresh();
    }
  }

  /** `about`: says nothing if another request has been opened meanwhile. */
  private say(title: string, text: string, about: string | undefined): void {
    if (about !== this.id) return;
    const heading = h("h2", { tabIndex: -1 }, title);
    this.shown = undefined;
    this.content.replaceChildren(h("div", "card outcome", heading, h("p", "note", text)));
    if (about) heading.focus();
  }

  async open(id: string | undefined): Promise<void> {
    this.id = id;
    this.shown = undefined;
    this.content.replaceChildren();
    if (id) await this.load(id);
    else this.say("Choose a request", "Nothing runs until someone has approved that exact action.", undefined);
  }

  private async load(id: string): Promise<void> {
    try {
      const review = await this.api.read("review", { id });
      if (id !== this.id || this.deciding.has(id) || this.shown?.review?.remaining === review.remaining) return;
      const isFirst = !this.shown;
      this.shown = h("confirmgate-review", { actions: this.actions, review });
      this.content.replaceChildren(this.shown);
      if (isFirst) this.shown.focus();
    } catch (error) {
      const { code, message } = error as Refusal;
      const isOver = ["not_pending", "expired", "unknown_request"].includes(code);
      if (!this.deciding.has(id) && (isOver || !this.shown))
        this.say(isOver ? "Not pending" : "Not available", message, id);
    }
  }

  /** Catches up with other approvers. */
  async update({ requests }: Queue): Promise<void> {
    const review = this.shown?.review;
    if (review && requests.find(({ id }) => id === review.id)?.remaining !== review.remaining)
      await this.load(review.id);
  }
}
