// A commit as one statement, and so one round trip and one transaction. Its text depends only on the commit's
// shape, so the server keeps a plan for each. The same in PL/pgSQL costs a third more than a bare insert.

import { firstDue } from "../common.js";
import { bufferOf, type Lane } from "../remote.js";
import type { Commit, Linked, Write } from "../store.js";

/** An action must not start on a write that a crash could take back. */
const DURABLY =
  "(current_setting('synchronous_commit') <> 'off' OR set_config('synchronous_commit', 'on', true) = 'on')";

/** Gives the placeholder of a new parameter. */
type Bind = (value: unknown, type: string) => string;

function changeRow(write: Write, key: string, version: string, bind: Bind): string {
  const [keepUntil, argsUntil] = [bind(write.keepUntil, "bigint"), bind(write.argsUntil, "bigint")];
  const [list, target, value] = [
    bind(write.list ?? "", "text"),
    bind(write.target, "text"),
    bind(bufferOf(write.value), "bytea"),
  ];
  const timeline = write.argsUntil > 0 ? "confirmgate_timeline()" : "NULL";
  if (write.version === 1) {
    return `INSERT INTO confirmgate_rows SELECT ${key}, 1, ${bind(firstDue(write), "bigint")}, ${keepUntil}, ${argsUntil},
      CASE WHEN ${list} = 'pending' THEN id END, ${list} = 'started', ${target}, ${value}, ${bind(bufferOf(write.args), "bytea")},
      ${timeline} FROM entry`;
  }
  return `UPDATE confirmgate_rows SET version = ${version} + 1, keep_until = ${keepUntil}, args_until = ${argsUntil},
    pending = CASE WHEN ${list} = 'pending' THEN coalesce(pending, id) END, started = ${list} = 'started', target = ${target},
    value = ${value}, args = CASE WHEN ${argsUntil} > 0 THEN args END, timeline = ${timeline} FROM entry WHERE key = ${key}`;
}

/**
 * Moving the chain's head is the one step with conditions, and all else follows from it. Those lock each row
 * that is to change. Two commits that add the same row end in a unique violation for one of them.
 * It gives null if it stored, and otherwise the text of `confirmgate_refusal`.
 */
export function commitStatement(
  { writes, guess, at }: Commit,
  place: { lane: Lane; linked: Linked } | undefined,
  timeline: string | undefined,
) {
  const values: unknown[] = [];
  const bind: Bind = (value, type) => `$${values.push(value)}::${type}`;
  const guessed = guess?.rows ?? [];
  const unguessed = writes.filter(
    (write) => !guessed.some(({ key, version }) => key === write.key && version === write.version - 1),
  );
  const expected = [...guessed, ...unguessed.map(({ key, version }) => ({ key, version: version - 1 }))].map((row) => ({
    ...row,
    write: writes.find(({ key, version }) => key === row.key && version === row.version + 1),
    keyIs: bind(row.key, "text"),
    versionIs: bind(row.version, "integer"),
  }));
  const refusal = `confirmgate_refusal(ARRAY[${expected.map(({ keyIs }) => keyIs)}]::text[], ARRAY[${expected.map(({ versionIs }) => versionIs)}]::integer[])`;
  if (!place) return { text: `SELECT ${refusal}`, values };

  // By kind of row, which is one order for all commits and so cannot deadlock.
  const sorted = expected.toSorted((a, b) => (a.key.slice(32) < b.key.slice(32) ? -1 : 1));
  const checks = sorted.map(({ keyIs, versionIs, version, write }) => {
    const lock = write && version > 0 ? " FOR NO KEY UPDATE" : "";
    return `coalesce((SELECT version FROM confirmgate_rows WHERE key = ${keyIs}${lock}), 0) = ${versionIs}`;
  });
  if (timeline && writes.length > 0) checks.push(`confirmgate_timeline() = ${bind(timeline, "text")}`);
  const [name, head] = [bind(place.lane.name, "text"), bind(bufferOf(place.linked.head), "bytea")];
  // A chain that another commit is on is passed over, and not waited for.
  const holds = `CASE WHEN pg_try_advisory_xact_lock(hashtextextended(${name}, 0)) THEN ${[DURABLY, ...checks].join(" AND ")} END`;
  const moveHead = place.lane.head
    ? `UPDATE confirmgate_chains SET head = ${head}, used_at = now() WHERE name = ${name} AND head = ${bind(bufferOf(place.lane.head), "bytea")} AND (SELECT ${holds})`
    : `INSERT INTO confirmgate_chains SELECT ${name}, ${head}, NULL, now() WHERE ${holds} ON CONFLICT DO NOTHING`;
  const entry = `INSERT INTO confirmgate_audit (chain, at, entries) SELECT name, ${bind(at, "bigint")}, ${bind(bufferOf(place.linked.lines), "text")} FROM chain`;
  const changes = sorted.map(({ write, keyIs, versionIs }, index) =>
    write ? `, row${index} AS (${changeRow(write, keyIs, versionIs, bind)})` : "",
  );
  const text = `WITH chain AS (${moveHead} RETURNING name), entry AS (${entry} RETURNING id)${changes.join("")}
    SELECT CASE WHEN NOT EXISTS (SELECT FROM entry) THEN ${refusal} END`;
  return { text, values };
}
