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
