import type { Json, Review } from "../../index.js";
import base from "./base.css";
import { button, h } from "./dom.js";
import { drawReview } from "./draw.js";
import styles from "./element.css";
import { approveForm, editForm, rejectForm } from "./forms.js";
import { escapeHidden, timeLeft } from "./text.js";

/** A button is drawn for each that is given. Each gets the review that is on show; what it throws is shown. */
export interface ReviewActions {
  approve?(review: Review, typed: Record<string, string>): unknown;
  reject?(review: Review, reason: string): unknown;
  /** Gives the same review, made with `reveal`. */
  reveal?(review: Review): Promise<Review>;
  /** Gives the request's arguments. With `edit`, it lets the approver change them. */
  args?(review: Review): Promise<Json>;
  edit?(review: Review, argsJson: string): unknown;
}

export interface ReviewElement extends HTMLElement {
  review: Review | undefined;
  actions: ReviewActions;
}

declare global {
  interface HTMLElementTagNameMap {
    "confirmgate-review": ReviewElement;
  }
}

/**
 * Defines `<confirmgate-review>`. The class is made here, since a server has no `HTMLElement`.
 *
 * @example
 * defineReviewElement();
 * document.querySelector("confirmgate-review").review = review;
 */
export function defineReviewElement(): void {
  if (customElements.get("confirmgate-review")) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(base + styles);

  class Element extends HTMLElement implements ReviewElement {
    #review: Review | undefined;
    #revealed: Review | undefined;
    #actions: ReviewActions = {};
    #deadline = 0;
    #timer: ReturnType<typeof setInterval> | undefined;
    readonly #root = this.attachShadow({ mode: "open" });
    readonly #body = h("div", "");
    readonly #clock = h("p", { className: "clock", role: "timer" });
    readonly #problem = h("p", { className: "problem", role: "alert" });
    readonly #controls = h("fieldset", { ariaLabel: "Decision" });

    constructor() {
      super();
      this.#root.adoptedStyleSheets = [sheet];
      // Properties that were set before the element was defined hide its accessors.
      const early = Object.entries(this).filter(([name]) => name === "review" || name === "actions");
      for (const [name] of early) Reflect.deleteProperty(this, name);
      Object.assign(this, Object.fromEntries(early));
    }

    get review(): Review | undefined {
      return this.#review;
    }

    set review(review: Review | undefined) {
      this.#review = review;
      this.#revealed = undefined;
      // By the gate's clock, which may differ from this one.
      this.#deadline = Date.now() + (review?.millisecondsLeft ?? 0);
      this.#draw();
    }

    get actions(): ReviewActions {
      return this.#actions;
    }

    set actions(actions: ReviewActions) {
      this.#actions = actions;
      this.#draw();
    }

    override focus(): void {
      this.#root.querySelector("h2")?.focus();
    }

    connectedCallback(): void {
      this.#timer = setInterval(() => this.#tick(), 1000);
    }

    disconnectedCallback(): void {
      clearInterval(this.#timer);
    }

    #tick(): void {
      const left = this.#deadline - Date.now();
      this.#clock.textContent = timeLeft(left);
      this.#controls.hidden = left <= 0;
    }

    #draw(): void {
      this.#root.replaceChildren();
      if (!this.#review) return;
      this.#root.append(h("article", "", this.#body, this.#controls, this.#problem));
      this.#drawBody(this.#review);
      this.#offer(this.#review);
      this.#tick();
    }

    #drawBody(review: Review): void {
      const { reveal } = this.#actions;
      const toggle = async () => {
        const revealed = this.#revealed ? undefined : await reveal?.(review);
        if (review !== this.#review) return;
        this.#revealed = revealed;
        this.#drawBody(review);
        this.#root.querySelector<HTMLElement>(".bar button")?.focus();
      };
      const label = this.#revealed ? "Mask secrets" : "Reveal secrets";
      const hasSecrets = reveal && review.fields.some(({ secret }) => secret);
      const secrets = hasSecrets && button(label, () => this.#attempt(toggle), "link");
      this.#body.replaceChildren(h("div", "", drawReview(this.#revealed ?? review, this.#clock, secrets)));
    }

    #show(form: HTMLElement, focus?: string): void {
      this.#problem.textContent = "";
      this.#controls.replaceChildren(form);
      if (focus) form.querySelector<HTMLElement>(focus)?.focus();
    }

    #offer(review: Review, focus?: string): void {
      const { approve, reject, args, edit } = this.#actions;
      const cancel = () => this.#offer(review, "button");
      const startRejecting = () =>
        this.#show(
          rejectForm((reason) => this.#attempt(() => reject?.(review, reason)), cancel),
          "textarea",
        );
      const startEditing = async () => {
        const current = await args?.(review);
        const submit = (argsJson: () => string) => this.#attempt(() => edit?.(review, argsJson()));
        if (review === this.#review) this.#show(editForm(review, current ?? null, submit, cancel));
      };
      const others = [
        reject && button("Reject…", startRejecting),
        review.editable && args && edit && button("Edit…", () => this.#attempt(startEditing, "textarea")),
      ];
      const submit = approve && ((typed: Record<string, string>) => this.#attempt(() => approve(review, typed)));
      this.#show(approveForm(review, submit, others), focus);
    }

    async #attempt(action: () => unknown, focus?: string): Promise<void> {
      const focused = this.#root.activeElement as HTMLElement | null;
      this.#problem.textContent = "";
      this.#controls.disabled = true;
      try {
        await action();
      } catch (error) {
        this.#problem.textContent = escapeHidden(String((error as Error)?.message ?? error));
      } finally {
        this.#controls.disabled = false;
        if (focused?.isConnected) focused.focus();
        else if (focus) this.#controls.querySelector<HTMLElement>(focus)?.focus();
      }
    }
  }
  customElements.define("confirmgate-review", Element);
}
