// What the inbox's page can ask of a gate. The gate checks each value.

import type { Assertion, Gate } from "../../index.js";
import { fromBase64Url, toBase64Url } from "./base64.js";

export const PAGE_SIZE = 50;

export const INBOX_CALLS = [
  "queue",
  "review",
  "request",
  "challenge",
  "approve",
  "reject",
  "edit",
  "searchAudit",
  "verifyAudit",
] as const;
export type InboxGate = Pick<Gate, (typeof INBOX_CALLS)[number]>;

type EncodedAssertion = Record<keyof Assertion, string>;
type Named = { id: string };
type Shown = Named & { digest: string };

function decoded({ signature, authenticatorData, clientDataJSON }: EncodedAssertion): Assertion {
  return {
    signature: fromBase64Url(signature),
    authenticatorData: fromBase64Url(authenticatorData),
    clientDataJSON: fromBase64Url(clientDataJSON),
  };
}

/** These are GETs, so none may write to the store. */
export const reads = (gate: InboxGate, user: string) => ({
  queue: async ({ offset }: { offset: string }) => ({
    user,
    ...(await gate.queue({ offset: Number(offset ?? 0), limit: PAGE_SIZE })),
  }),
  review: ({ id }: Named) => gate.review(id),
  audit: ({ text, cursor }: { text: string; cursor?: string }) => gate.searchAudit({ text, cursor, limit: PAGE_SIZE }),
});

export const writes = (gate: InboxGate, by: string, enrol: (key: string) => unknown) => ({
  reveal: ({ id }: Named) => gate.review(id, { reveal: true }),
  args: async ({ id }: Named) => (await gate.request(id)).args,
  async challenge({ id, digest }: Shown) {
    const challenge = await gate.challenge(id, { by, digest });
    return challenge ? { ...challenge, message: toBase64Url(challenge.message) } : null;
  },
  async approve({
    id,
    digest,
    typed,
    assertion,
  }: Shown & { typed: Record<string, string>; assertion: EncodedAssertion | undefined }) {
    const approval = await gate.approve(id, { by, digest, typed, sign: assertion && (() => decoded(assertion)) });
    // The token stays here, since a page has no use for it.
    return { remaining: approval.status === "pending" ? approval.remaining : 0 };
  },
  reject: ({ id, reason }: Named & { reason: string }) => gate.reject(id, { by, reason }),
  edit: async ({ id, digest, argsJson }: Shown & { argsJson: string }) => ({
    id: (await gate.edit(id, { by, digest, argsJson })).id,
  }),
  verify: (_: object) => gate.verifyAudit(),
  enrol: async ({ key }: { key: string }) => void (await enrol(key)),
});
