import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Median microseconds per input for each contestant. They take turns on the same fresh inputs, so a
 * noisy moment hurts them alike. A contestant sets itself up and gives the loop to be timed.
 */
export async function race(contestants, makeInput, perRound, rounds = 9) {
  const times = contestants.map(() => []);
  for (let round = -2; round < rounds; round++) {
    const inputs = Array.from({ length: perRound }, (_, index) => makeInput((round + 2) * perRound + index));
    for (const [index, setUp] of contestants.entries()) {
      const loop = await setUp();
      const start = performance.now();
      await loop(inputs);
      if (round >= 0) times[index].push(((performance.now() - start) * 1000) / perRound);
    }
  }
  return times.map(median);
}

/** Runs a script of `bench/probes/` in a new process, and gives the JSON that it prints. */
export function probe(name, ...args) {
  const script = fileURLToPath(new URL(`probes/${name}.mjs`, import.meta.url));
  return JSON.parse(execFileSync(process.execPath, ["--expose-gc", script, ...args], { encoding: "utf8" }));
}

export const round = (number) => Number(number.toPrecision(3)).toLocaleString("en");

export function report(what, figures, target, met) {
  const verdict = target ? `${target}: ${met ? "met" : "MISSED"}` : "";
  console.log(`${what.padEnd(34)}${figures.padEnd(50)}${verdict}`);
  if (target && !met) process.exitCode = 1;
}

export function reportRatio(what, [ours, theirs], peer, target) {
  const figures = `${round(ours)} µs, ${peer} ${round(theirs)} µs: ${round(theirs / ours)}x`;
  report(what, figures, target && `at least ${target}x`, theirs / ours >= target);
}
