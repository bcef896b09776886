// Draws `docs/cycle.svg` from the first table of `docs/performance.md`. Run it after changing that.

import { readFileSync, writeFileSync } from "node:fs";

const page = readFileSync(new URL("../docs/performance.md", import.meta.url), "utf8");
const rows = [
  ...page.split("\n## ")[1].matchAll(/^\| (.+?) \| [\d,.]+ µs \| [\d,.]+ µs \| \**([\d.]+)x\** \|[^|]*\|$/gm),
];
const [LEFT, TOP, ROW, UNIT] = [190, 44, 22, 66];
const bottom = TOP + rows.length * ROW;

const bars = rows.map(([, name, ratio], index) => {
  const y = TOP + index * ROW;
  return `<text x="${LEFT - 8}" y="${y + 12}" text-anchor="end">${name}</text>
<rect x="${LEFT}" y="${y}" width="${Math.round(ratio * UNIT)}" height="16" fill="${ratio < 1 ? "#858e9b" : "#1d4fb8"}"/>
<text x="${LEFT + Math.round(ratio * UNIT) + 4}" y="${y + 12}">${ratio}x</text>`;
});
const guides = [1, 2].map(
  (ratio) => `<path d="M${LEFT + ratio * UNIT} ${TOP - 4}V${bottom}" stroke="#858e9b" stroke-dasharray="3"/>
<text x="${LEFT + ratio * UNIT}" y="${bottom + 14}" text-anchor="middle">${ratio}x</text>`,
);

writeFileSync(
  new URL("../docs/cycle.svg", import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" width="630" height="${bottom + 26}" font-family="sans-serif" font-size="12" fill="#171c24">
<title>Speed beside a hand-written gate</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="24" font-weight="bold" font-size="14">Request, approve, run: times as fast as a hand-written gate</text>
${[...guides, ...bars].join("\n")}
</svg>
`,
);
