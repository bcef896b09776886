// The validator compiles patterns with the `u` flag, which forbids spellings that are common without it.

/** A Unicode property or code point, another escape, a whole class, a counted quantifier, or one character. */
const TOKEN = /\\[pPu]\{[^{}]*\}|\\.|\[(?:\\.|[^\\\]])*\]|\{\d+(?:,\d*)?\}|./gsu;
const CLASS_TOKEN = /\\[pPu]\{[^{}]*\}|\\.|./gsu;
const CLASS_ESCAPE = /^\\[dDsSwWpP]/;
/** Other dialects give these a meaning that a rewrite would silently change. */
const FOREIGN = /\[:\^?[a-z]+:\]|\{,\d+\}|\[\^?\]/;

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/** An escaped character that is neither a letter nor a digit stands for itself. */
function respell(token: string): string {
  return /^\\[^a-zA-Z\d]/.test(token) ? `\\u{${token.codePointAt(1)?.toString(16)}}` : token;
}

/** Beside `\w` and its like, a hyphen makes no range. */
function respellClass(text: string): string {
  const tokens = text.match(CLASS_TOKEN) ?? [];
  const isBesideEscape = (at: number) => [tokens[at - 1], tokens[at + 1]].some((one) => CLASS_ESCAPE.test(one ?? ""));
  return tokens.map((token, at) => (token === "-" && isBesideEscape(at) ? "\\-" : respell(token))).join("");
}

/** The same pattern in a spelling that the `u` flag accepts, or nothing if it is not JavaScript's at all. */
export function unicodePattern(pattern: string): string | undefined {
  if (compiles(pattern)) return pattern;
  if (FOREIGN.test(pattern)) return undefined;
  const respelt = pattern.replace(TOKEN, (token) => {
    if (/^[{}\]]$/.test(token)) return `\\${token}`;
    return token.startsWith("[") ? respellClass(token) : respell(token);
  });
  return compiles(respelt) ? respelt : undefined;
}
