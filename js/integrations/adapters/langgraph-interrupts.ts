// Keeps the gate's pauses apart from those of a tool. LangGraph hands a task's resume values to its `interrupt()` calls
// by position, so the value that ends the gate's pause would otherwise answer the tool's own first question. LangGraph
// has no public call that drops a value, so this module works on the task's list of them.

import { interrupt } from "@langchain/langgraph";

interface Scratchpad {
  resume: unknown[];
  interruptCounter: number;
  /** Drops a resume value that was not addressed to an interrupt by its id. */
  consumeNullResume(): unknown;
}

/** What LangGraph puts in the `configurable` of a running task. */
export interface GraphConfig {
  __pregel_scratchpad?: Scratchpad;
  __pregel_send?(writes: [string, unknown][]): void;
}

/** Stored after the task's own resume values while the gate's pause is open. */
const MARKER = "confirmgate: waiting for approval";

/** The attempts of tasks that have already been through `discardAnswer`. */
const cleared = new WeakSet<Scratchpad>();

function store(config: GraphConfig, values: unknown[]): void {
  config.__pregel_send?.([["__resume__", [...values]]]);
}

/** Drops the value with which the gate's pause was resumed, if there was such a pause. */
export function discardAnswer(config: GraphConfig = {}): void {
  const scratchpad = config.__pregel_scratchpad;
  if (!scratchpad || cleared.has(scratchpad)) return;
  cleared.add(scratchpad);
  const position = scratchpad.resume.indexOf(MARKER);
  if (position < 0) return;
  scratchpad.resume.length = position;
  scratchpad.consumeNullResume();
  store(config, scratchpad.resume);
}

/** Pauses the task, whatever resume values it has. */
export function interruptForApproval(value: unknown, config: GraphConfig = {}): never {
  const scratchpad = config.__pregel_scratchpad;
  if (scratchpad) {
    scratchpad.consumeNullResume();
    if (!scratchpad.resume.includes(MARKER)) scratchpad.resume.push(MARKER);
    scratchpad.interruptCounter = scratchpad.resume.length - 1;
    store(config, scratchpad.resume);
  }
  for (;;) interrupt(value);
}
