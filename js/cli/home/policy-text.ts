import { stripComments } from "jsonc-parser";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { createGate, GateError, memoryStore, type Policy } from "../../index.js";
import { withShellInspectors } from "../../integrations/hook/shell-entry.js";
import { findMisreading } from "./policy-yaml.js";

/** For a line that cannot be parsed. */
const ADVICE: [RegExp, string][] = [
  [/^\s*```/, "; remove the lines of backticks that Markdown puts round code"],
  [/[\u2018-\u201f]/, "; it has curly quotes, so use straight ones"],
];

/** Where the node is that an error's path, such as `.tools["a.b"].rules[0]: …`, leads to. */
function offsetOf(node: unknown, path: string): number | undefined {
  const steps = isSeq(node)
    ? node.items.map((item, index) => ({ names: [`[${index}]`], key: item, value: item }))
    : (isMap(node) ? node.items : []).map(({ key, value }) => {
        const name = String(isScalar(key) ? key.value : key);
        // The core cuts a long key short.
        const cut = `[${JSON.stringify([...name].slice(0, 60).join(""))}…]`;
        return { names: [`.${name}`, `[${JSON.stringify(name)}]`, cut], key, value };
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

/** A policy's text, parsed so that an error can name its line. */
class PolicyText {
  private readonly lines = new LineCounter();
  private readonly source: string;
  private readonly document: Document;

  constructor(
    private readonly text: string,
    private readonly file: string,
  ) {
    const isJson = holdsJson(text, file);
    // JSON is YAML, except for its comments: YAML would read one as a part of the next key.
    this.source = (isJson ? stripComments(text, " ") : text).replace(/\r\n?/g, "\n");
    this.document = parseDocument(this.source, {
      lineCounter: this.lines,
      prettyErrors: false,
      schema: isJson ? "json" : "core",
      merge: !isJson,
      // `1` and `"1"` would both become the one property, and the later would win.
      uniqueKeys: (a, b) => isScalar(a) && isScalar(b) && String(a.value) === String(b.value),
    });
  }

  private errorAt(offset: number | undefined, problem: string, cause?: unknown): GateError {
    const { line, col } = this.lines.linePos(offset ?? 0);
    return new GateError("invalid_policy", `${this.file}:${line || 1}:${col || 1}: ${problem}`, { cause });
  }

  /** Adds the line to an error that begins with a path in the policy. */
  locate(cause: unknown): GateError {
    // An interface may have begun the message with a capital.
    const message = (cause as Error).message.replace(/^Policy/, "policy");
    return this.errorAt(offsetOf(this.document.contents, message.replace(/^policy/, "")), message, cause);
  }

  /** Throws where the text is malformed, or does not mean what it seems to. */
  checkSyntax(): void {
    const { errors, warnings, contents } = this.document;
    const fault = errors[0] ?? warnings[0];
    if (fault) {
      // The line is quoted, since the cause may be a character that an editor does not show.
      const line = this.text.split(/\r\n?|\n/)[this.lines.linePos(fault.pos[0]).line - 1]?.slice(0, 80) ?? "";
      const quoted = JSON.stringify(line).replace(/[^\S ]/g, " (a space that is not a plain one) ");
      const problem = fault.message.replace("; please use YAML.parseAllDocuments()", "");
      const advice = ADVICE.find(([sign]) => sign.test(line))?.[1] ?? "";
      throw this.errorAt(fault.pos[0], `${problem}, in ${quoted}${advice}`);
    }
    if (!contents) throw this.errorAt(0, "the file holds no policy");
    const misreading = findMisreading(this.document, this.source);
    if (misreading) throw this.errorAt(misreading.offset, misreading.problem);
  }

  values(): Policy {
    return withShellInspectors(this.document.toJS());
  }
}

/** Reads and checks a policy. `file` is named in errors. */
export async function parsePolicy(text: string, file: string): Promise<Policy> {
  const parsed = new PolicyText(text, file);
  parsed.checkSyntax();
  try {
    const policy = parsed.values();
    await createGate({ policy, store: memoryStore() });
    return policy;
  } catch (cause) {
    throw parsed.locate(cause);
  }
}

/** For a gate that knows its tools, and so can refuse a policy that has loaded: adds the line to that error. */
export function locatePolicyError(error: unknown, text: string, file: string): unknown {
  return Object(error).code === "invalid_policy" ? new PolicyText(text, file).locate(error) : error;
}
