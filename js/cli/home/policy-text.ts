import { stripComments } from "jsonc-parser";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { createGate, GateError, memoryStore, type Policy } from "../../index.js";

/** Where the node is that an error's path, such as `.tools["a.b"].rules[0]: …`, leads to. */
function offsetOf(node: unknown, path: string): number | undefined {
  const steps = isSeq(node)
    ? node.items.map((item, index) => ({ names: [`[${index}]`], key: item, value: item }))
    : (isMap(node) ? node.items : []).map(({ key, value }) => {
        const name = String(isScalar(key) ? key.value : key);
        return { names: [`.${name}`, `[${JSON.stringify(name)}]`], key, value };
      });
  const matches = steps.flatMap(({ names, ...step }) =>
    names
      .filter((name) => path.startsWith(name) && /^[.[:]/.test(path.slice(name.length)))
      .map((name) => ({ name, ...step })),
  );
  const [step] = matches.sort((a, b) => b.name.length - a.name.length);
  if (!step) return undefined;
  return offsetOf(step.value, path.slice(step.name.length)) ?? (isNode(step.key) ? step.key.range?.[0] : undefined);
}

export const holdsJson = (text: string, file: string): boolean =>
  /\.jsonc?$/i.test(file) || /^\s*(\{\s*("|\/[/*])|\/[/*])/.test(text);

/** `file` is named in errors. */
export async function parsePolicy(text: string, file: string): Promise<Policy> {
  const isJson = holdsJson(text, file);
  const lineCounter = new LineCounter();
  // JSON is YAML, except for its comments: YAML would read one as a part of the next key.
  const document = parseDocument((isJson ? stripComments(text, " ") : text).replace(/\r\n?/g, "\n"), {
    lineCounter,
    prettyErrors: false,
    schema: isJson ? "json" : "core",
    merge: !isJson,
    // `1` and `"1"` would both become the one property, and the later would win.
    uniqueKeys: (a, b) => isScalar(a) && isScalar(b) && String(a.value) === String(b.value),
  });
  function refuse(offset: number | undefined, problem: string, cause?: unknown): never {
    const { line, col } = lineCounter.linePos(offset ?? 0);
    throw new GateError("invalid_policy", `${file}:${line || 1}:${col || 1}: ${problem}`, { cause });
  }
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    // The line is quoted, since the cause may be a character that an editor does not show.
    const line = text.split(/\r\n?|\n/)[lineCounter.linePos(fault.pos[0]).line - 1]?.slice(0, 80) ?? "";
    const quoted = JSON.stringify(line).replace(/[^\S ]/g, " (a space that is not a plain one) ");
    refuse(fault.pos[0], `${fault.message.replace("; please use YAML.parseAllDocuments()", "")}, in ${quoted}`);
  }
  if (!document.contents) refuse(0, "the file holds no policy");
  visit(document, {
    Pair(_, { key }) {
      // As from `{{ name }}`, which a template was meant to fill in.
      if (isMap(key) || isSeq(key)) refuse(key.range?.[0], "a key must be text");
    },
    Alias(_, alias) {
      if (!alias.resolve(document)) refuse(alias.range?.[0], "a name that begins with * needs quotes");
    },
  });
  try {
    const policy: Policy = document.toJS();
    await createGate({ policy, store: memoryStore() });
    return policy;
  } catch (cause) {
    const { message } = cause as Error;
    return refuse(offsetOf(document.contents, message.replace(/^policy/, "")), message, cause);
  }
}
