// Arguments that differ on every call, with non-ASCII text and escapes.

const NOTES = [
  'Grüße aus Köln, "dringend"',
  "東京へ発送\n至急",
  "leave at the door",
  "C:\\parcels\\in 🙂",
  "ring twice\tthen wait",
];

/** As they reach an agent: parsed from a model's JSON. */
const parsed = (value) => JSON.parse(JSON.stringify(value));

const line = (n) => ({
  sku: `SKU-${n}`,
  quantity: n % 7,
  price: (n % 9000) / 100 + 0.99,
  note: NOTES[n % NOTES.length],
  tags: ["gift", `batch-${n % 31}`],
  ship: { zip: String(10_000 + (n % 89_999)), express: n % 2 === 0 },
});

const order = (lines) => (n) =>
  parsed({
    to: `user${n}@example.test`,
    order: { id: n, lines: Array.from({ length: lines }, (_, i) => line(n + i)) },
  });

const text = (unit, bytes) => (n) =>
  parsed({ path: `notes/${n}.txt`, content: n + unit.repeat(bytes / Buffer.byteLength(unit)) });

export const mixedText = (bytes) => text(`${NOTES.join(". ")}. The rest of this line is plain English prose.\n`, bytes);
export const asciiText = (bytes) => text('    if (name === "x") return render(name, options);\n', bytes);
export const nested = (bytes) => order(Math.round(bytes / 146));

export const email = (n) =>
  parsed({
    to: `user${n}@example.test`,
    subject: `Order ${n}`,
    body: `${NOTES[n % NOTES.length]} Your parcel is on its way.`,
    meta: { urgent: n % 2 === 0, try: n % 3 },
  });

/** Shapes with no target, to show where the ratio is worst. */
export const wide = (n) =>
  parsed(Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`field_${(i * 7919 + n) % 100_003}`, i])));
export const numbers = (n) => parsed({ vector: Array.from({ length: 5000 }, (_, i) => Math.sin(n + i)) });
