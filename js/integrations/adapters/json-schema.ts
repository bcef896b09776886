import { type SchemaDraft, Validator } from "@cfworker/json-schema";
import type { StandardSchemaV1 } from "@standard-schema/spec";

const DRAFTS: [RegExp, SchemaDraft][] = [
  [/draft-04/, "4"],
  [/draft-0[67]/, "7"],
  [/2019-09/, "2019-09"],
];

/** A JSON Schema as a Standard Schema. It checks a value and never changes it. */
export function jsonSchema(schema: { $schema?: unknown }): StandardSchemaV1 {
  const draft = DRAFTS.find(([name]) => name.test(String(schema.$schema)))?.[1] ?? "2020-12";
  let validator: Validator | undefined;
  function validate(value: unknown): StandardSchemaV1.Result<unknown> {
    // A copy, since the validator marks the schema.
    validator ??= new Validator(JSON.parse(JSON.stringify(schema)), draft);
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
