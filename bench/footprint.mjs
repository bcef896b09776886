import { median, probe, report, round } from "./measure.mjs";

export default function () {
  const starts = Array.from({ length: 21 }, () => [probe("start", "confirmgate"), probe("start", "cedar")]);
  const [ours, cedar] = [0, 1].map((side) => median(starts.map((pair) => pair[side])));
  report(
    "import to first decision",
    `${round(ours)} ms, Cedar ${round(cedar)} ms`,
    "10 ms or half",
    ours <= Math.max(10, cedar / 2),
  );

  for (const store of process.platform === "linux" ? ["memory", "SQLite"] : []) {
    for (const shape of ["mixedText", "nested"]) {
      const times = probe("peak", store, shape);
      report(`peak, 10 MB ${shape}, ${store}`, `${round(times)} times the payload`, "at most 6", times <= 6);
    }
  }

  const [before, after] = probe("held");
  report(
    "held over a million cycles",
    `${round(before)} MB, then ${round(after)} MB`,
    "no growth (2%)",
    after <= before * 1.02,
  );
}
