import { setTimeout as sleep } from "node:timers/promises";

/** Gives the first truthy value. The limit only keeps a broken test from hanging. */
export async function until(look, describe = () => "") {
  for (let tries = 0; tries < 1200; tries++) {
    const seen = await look();
    if (seen) return seen;
    await sleep(25);
  }
  throw new Error(`it never happened: ${look}\n${describe()}`);
}
