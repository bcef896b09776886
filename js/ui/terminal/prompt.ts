import { createInterface, type Interface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { ReadStream, WriteStream } from "node:tty";
import { type Gate, GateError, type Json, type Review, type Sign } from "../../index.js";
import { describeRemaining, escapeHidden } from "../element/text.js";
import { drawReview } from "./draw.js";

export interface Terminal {
  by: string;
  sign?: Sign | undefined;
  input: ReadStream;
  output: WriteStream;
}

/** `left`: the approver ended the input without deciding. */
export type Verdict = { status: "approved" | "signed" | "rejected" | "left" } | { status: "edited"; id: string };

/** What arrives within this time was typed before the review could be read. */
const TYPE_AHEAD_MS = 250;
/** After these the request is still pending, and the approver can try again. */
const CORRECTABLE = ["typed_mismatch", "invalid_action", "invalid_option", "too_large", "denied", "not_editable"];

class Prompt {
  constructor(
    private readonly gate: Gate,
    private readonly review: Review,
    private readonly terminal: Terminal,
    private readonly ask: (question: string) => Promise<string>,
  ) {}

  private get shown() {
    return { by: this.terminal.by, digest: this.review.digest };
  }

  say(text: string): void {
    this.terminal.output.write(`${escapeHidden(text)}\n`);
  }

  private async approve(): Promise<Verdict> {
    const typed: [string, string][] = [];
    for (const { field, prompt } of this.review.retype) typed.push([field, await this.ask(`${prompt}: `)]);
    const decision = { ...this.shown, typed: Object.fromEntries(typed), sign: this.terminal.sign };
    const approval = await this.gate.approve(this.review.id, decision);
    this.say(approval.status === "approved" ? "Approved." : describeRemaining(approval.remaining));
    return { status: approval.status === "approved" ? "approved" : "signed" };
  }

  private async reject(): Promise<Verdict> {
    const reason = await this.ask("Reason, which the agent will read: ");
    await this.gate.reject(this.review.id, { by: this.terminal.by, reason });
    this.say("Rejected.");
    return { status: "rejected" };
  }

  /** Gives JSON text, so that the gate is what parses a number. */
  private async askValue(old: Json | undefined): Promise<string> {
    const isText = typeof old === "string";
    for (;;) {
      const text = await this.ask(isText ? 'New text (or "a JSON string"): ' : "New value, as JSON: ");
      if (isText && !text.startsWith('"')) return JSON.stringify(text);
      try {
        JSON.parse(text);
        return text;
      } catch {
        this.say("That is not valid JSON.");
      }
    }
  }

  private async askArgs(args: Json): Promise<string> {
    if (typeof args !== "object" || args === null || Array.isArray(args)) return this.askValue(args);
    const members = new Map(Object.entries(args).map(([name, value]) => [name, JSON.stringify(value)]));
    for (;;) {
      const answer = (await this.ask("Argument to set, -NAME to remove one, or Enter when done: ")).trim();
      if (answer === "") return `{${[...members].map(([name, json]) => `${JSON.stringify(name)}:${json}`)}}`;
      if (answer.startsWith("-") && members.delete(answer.slice(1))) continue;
      members.set(answer, await this.askValue(args[answer]));
    }
  }

  private async edit(): Promise<Verdict> {
    const argsJson = await this.askArgs((await this.gate.request(this.review.id)).args);
    return { status: "edited", id: (await this.gate.edit(this.review.id, { ...this.shown, argsJson })).id };
  }

  async run(): Promise<Verdict> {
    const { review, gate, terminal } = this;
    let drawn = review;
    let whole = false;
    const draw = () => void terminal.output.write(`\n${drawReview(drawn, terminal.output, whole)}\n`);
    const open = async () => {
      whole = true;
      return draw();
    };
    const show = async () => {
      drawn = await gate.review(review.id, { reveal: true });
      return draw();
    };
    const offered: [string, boolean, () => Promise<Verdict | undefined>][] = [
      ["approve", true, () => this.approve()],
      ["reject", true, () => this.reject()],
      ["edit", review.editable, () => this.edit()],
      ["open folded", review.fields.some(({ fold }) => fold), open],
      ["show secrets", review.fields.some(({ secret }) => secret), show],
    ];
    const choices = offered.filter(([, applies]) => applies);
    const count = `${review.fields.length} ${review.fields.length === 1 ? "field" : "fields"}`;
    const menu = `${count}. ${choices.map(([name]) => `[${name[0]}]${name.slice(1)}`).join(", ")}? `;
    for (;;) {
      const typed = (await this.ask(menu)).trim().toLowerCase();
      const answer = /^y(es)?$/.test(typed) ? "approve" : /^no?$/.test(typed) ? "reject" : typed;
      try {
        // Enter alone chooses nothing.
        const verdict = answer && (await choices.find(([name]) => name.startsWith(answer))?.[2]());
        if (verdict) return verdict;
      } catch (error) {
        if (!(error instanceof GateError && CORRECTABLE.includes(error.code))) throw error;
        this.say(`Not accepted: ${error.message}.`);
      }
    }
  }
}

async function dropTypeAhead(input: ReadStream): Promise<void> {
  const drop = () => {};
  const wasRaw = input.isRaw;
  input.setRawMode(true).on("data", drop).resume();
  await sleep(TYPE_AHEAD_MS);
  input.off("data", drop).setRawMode(wasRaw);
}

function open({ input, output }: Terminal): Interface {
  const lines = createInterface({ input, output, historySize: 0 });
  return lines.on("SIGINT", () => {
    lines.close();
    process.kill(process.pid, "SIGINT");
  });
}

/** Shows a request and carries out what the approver answers. */
export async function decideInTerminal(
  gate: Gate,
  id: string,
  terminal: Terminal,
  signal?: AbortSignal,
): Promise<Verdict> {
  const review = await gate.review(id);
  terminal.output.write(`\n${drawReview(review, terminal.output, false)}\n`);
  await dropTypeAhead(terminal.input);
  const lines = open(terminal);
  const over = new AbortController();
  lines.on("close", () => over.abort());
  const close = () => lines.close();
  signal?.addEventListener("abort", close);
  if (signal?.aborted) close();
  const ask = async (question: string) => {
    over.signal.throwIfAborted();
    return lines.question(question, { signal: over.signal });
  };
  const prompt = new Prompt(gate, review, terminal, ask);
  try {
    return await prompt.run();
  } catch (error) {
    if (!over.signal.aborted) throw error;
    if (signal?.aborted) prompt.say("This request no longer waits for you.");
    return { status: "left" };
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}
