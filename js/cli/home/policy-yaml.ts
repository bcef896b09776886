// Finds what YAML reads otherwise than a policy's author would. The core cannot, since it gets only the values.

import { type Document, isMap, isPair, isScalar, isSeq, type Node, type Scalar, visit } from "yaml";

export interface Misreading {
  offset: number | undefined;
  problem: string;
}

const DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const MEASURE = /^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** The key under which a value stands, also as an item of a list. */
function keyAbove(ancestors: readonly unknown[]): unknown {
  const pair = ancestors.findLast(isPair);
  return isScalar(pair?.key) ? pair.key.value : undefined;
}

function problemWithKey({ value, source }: Scalar): string | undefined {
  if (typeof value === "symbol" || typeof value === "string" || String(value) === source) return undefined;
  return `YAML reads the key ${source} as ${value}; put it in quotes`;
}

function problemWithValue({ value, source = "", type }: Scalar, written: string, key: unknown): string | undefined {
  if (typeof value === "number") {
    const isCompared = key === "equals" || key === "oneOf" || key === "definition";
    if ((isCompared ? DECIMAL : MEASURE).test(source)) return undefined;
    return `YAML reads ${source} as the number ${value}; put it in quotes if it is text, or write the number plainly`;
  }
  const isBlock = type === "BLOCK_FOLDED" || type === "BLOCK_LITERAL";
  const lines = written.trim().split("\n").length - (isBlock ? 1 : 0);
  if (key === "reason" || lines <= 1) return undefined;
  return `YAML joins these ${lines} lines into one value; write one value on one line, or several as a list`;
}

/** The first misreading in a document that was parsed from `text`. */
export function findMisreading(document: Document, text: string): Misreading | undefined {
  let found: Misreading | undefined;
  function note(node: Node, problem: string | undefined): symbol | undefined {
    if (problem === undefined) return undefined;
    found = { offset: node.range?.[0], problem };
    return visit.BREAK;
  }
  visit(document, {
    // A key such as `{{ name }}` is one that a template was meant to fill in.
    Pair: (_, { key }) => (isMap(key) || isSeq(key) ? note(key, "a key must be text") : undefined),
    Alias: (_, alias) => note(alias, alias.resolve(document) ? undefined : "a name that begins with * needs quotes"),
    Scalar(place, scalar, ancestors) {
      if (place === "key") return note(scalar, problemWithKey(scalar));
      const written = text.slice(scalar.range?.[0], scalar.range?.[1]);
      return note(scalar, problemWithValue(scalar, written, keyAbove(ancestors)));
    },
  });
  return found;
}
