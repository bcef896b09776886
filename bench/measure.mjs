import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export { median, race } from "./race.mjs";

/** Runs a script of `bench/probes/` in a new process, and gives the JSON that it prints. */
export function probe(name, ...args) {
  const script = fileURLToPath(new URL(`probes/${name}.mjs`, import.meta.url));
  return JSON.parse(execFileSync(process.execPath, ["--expose-gc", script, ...args], { encoding: "utf8" }));
}

export const round = (number) => Number(number.toPrecision(3)).toLocaleString("en");

export function report(what, figures, target, met) {
  const verdict = target ? `${target}: ${met ? "met" : "MISSED"}` : "";
  console.log(`${what.padEnd(34)}${figures.padEnd(49)} ${verdict}`);
  if (target && !met) process.exitCode = 1;
}

export function reportRatio(what, [ours, theirs], peer, target) {
  const figures = `${round(ours)} µs, ${peer} ${round(theirs)} µs: ${round(theirs / ours)}x`;
  report(what, figures, target && `at least ${target}x`, theirs / ours >= target);
}
