// What can be told of a tool's function without calling it.

/** No parameters, as in `() => …`, `async function () {…}` or a method `send() {…}`. */
const EMPTY_PARAMETERS = /^[^(=]*\(\s*\)/;

/**
 * Such a function works on what it has closed over, so it would run the original action in place of an edit. Its
 * `length` cannot tell, being 0 for `(...all) =>` and `({ to } = {}) =>` too.
 */
export function ignoresArguments(execute: (...args: never[]) => unknown): boolean {
  if (execute.length > 0) return false;
  const source = Function.prototype.toString.call(execute);
  const head = EMPTY_PARAMETERS.exec(source)?.[0];
  if (head === undefined) return false;
  const isArrow = /^\s*=>/.test(source.slice(head.length));
  return isArrow || !/\barguments\b/.test(source);
}
