// Wording that the terminal and the web page share.

import type { AuditEntry, ReviewQuorum } from "../../index.js";

/** Splits a review's string so that every odd part is a mark, such as `U+202E` or `U+200B ×3`. */
export const splitMarks = (text: string): string[] => text.split(/⟦([^⟧]*)⟧/);

/** Escapes what a screen would obey or hide, in text that is not from a review. JSON stays the same JSON. */
export function escapeHidden(text: string): string {
  const units = (found: string) => found.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  return text.replace(/[\p{C}\p{DI}\p{Zl}\p{Zp}]/gu, (found) => `\\u${units(found).join("\\u")}`);
}

export function timeLeft(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds <= 0) return "expired";
  if (seconds < 120) return `${seconds} s left`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min left` : `${Math.floor(seconds / 3600)} h left`;
}

export function describeQuorum({ needed, approvers, signed }: ReviewQuorum): string {
  const who = approvers.length === 1 && needed === 1 ? approvers : `${needed} of ${approvers.join(", ")}`;
  return signed.length > 0 ? `${who}; signed by ${signed.join(", ")}` : `${who}`;
}

export function describeRemaining(remaining: number): string {
  return `Signed. It needs ${remaining} more ${remaining === 1 ? "approver" : "approvers"}.`;
}

/** What an entry says besides its time, event and tool. */
export function describeEntry(entry: AuditEntry): string {
  const { outcome, error, code, by, lane, destination, reason, scope } = entry;
  const parts = [outcome, error, code, by && `by ${by}`, !by && lane, destination, reason, scope && `in ${scope}`];
  return escapeHidden(parts.filter(Boolean).join(" · "));
}
