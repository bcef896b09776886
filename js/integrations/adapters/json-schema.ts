import { dereference, type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { unicodePattern } from "./unicode-pattern.js";

const DRAFTS: [RegExp, SchemaDraft][] = [
  [/draft-04/, "4"],
  [/draft-0[67]/, "7"],
  [/2019-09/, "2019-09"],
];

/** Rewrites in place what tools commonly declare and the validator would misread. */
function adapt(schema: Schema): void {
  if (typeof schema.pattern === "string") schema.pattern = unicodePattern(schema.pattern) ?? "";
  if (schema.patternProperties) {
    const entries = Object.entries(schema.patternProperties).map(([written, member]) => {
      const pattern = unicodePattern(written);
      return pattern === undefined ? ["", true] : [pattern, member];
    });
    schema.patternProperties = Object.fromEntries(entries);
  }
  // This is OpenAPI's way to allow null.
  if (schema.nullable === true && typeof schema.type === "string") schema.type = [schema.type, "null"];
}

function compile(given: { $schema?: unknown }): Validator {
  // The validator marks the schema, so it gets a copy.
  const schema: Schema = JSON.parse(JSON.stringify(given));
  for (const part of new Set(Object.values(dereference(schema)))) if (typeof part === "object") adapt(part);
  const draft = DRAFTS.find(([name]) => name.test(String(given.$schema)))?.[1] ?? "2020-12";
  return new Validator(schema, { draft, formatAssertions: false });
}

/**
 * A JSON Schema as a Standard Schema. It checks a value and never changes it. `format` is only an annotation, and a
 * pattern in another language's dialect is left to the tool.
 */
export function jsonSchema(schema: { $schema?: unknown }): StandardSchemaV1 {
  let validator: Validator | undefined;
  function validate(value: unknown): StandardSchemaV1.Result<unknown> {
    validator ??= compile(schema);
    const { valid, errors } = validator.validate(value);
    if (valid) return { value };
    return {
      issues: errors
        .toReversed()
        .map(({ error, instanceLocation }) => ({ message: error, path: instanceLocation.split("/").slice(1) })),
    };
  }
  return { "~standard": { version: 1, vendor: "confirmgate", validate } };
}
