// From 2026-07-28 a call may take several rounds, which the client links by a `requestState`.

import type { Action } from "../../index.js";
import { type Grant, namedError } from "../adapters/grant.js";
import type { Form } from "./elicitation.js";

const LIFETIME_MS = 600_000;

/** A question of the proxy's, or a running call that the server has paused with a `state` of its own. */
export type Round = { action: Action } & ({ form: Form } | { grant: Grant; state: unknown });

/** The client gets only a random name for a round, and it works once. */
export class Rounds {
  private readonly rounds = new Map<unknown, Round>();

  add(round: Round): string {
    const name = crypto.randomUUID();
    this.rounds.set(name, round);
    setTimeout(() => this.expire(name), LIFETIME_MS).unref();
    return name;
  }

  get(name: unknown): Round | undefined {
    return this.rounds.get(name);
  }

  delete(name: unknown): void {
    this.rounds.delete(name);
  }

  private expire(name: unknown): void {
    const round = this.rounds.get(name);
    this.rounds.delete(name);
    if (round && "grant" in round) round.grant.finish(namedError("Abandoned"), "unknown");
  }

  abandon(): void {
    for (const name of this.rounds.keys()) this.expire(name);
  }
}
