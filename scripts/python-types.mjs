// The protocol as Python's typed dictionaries. Each variant is named after its tag, which the usual generators do not do.

const SCALARS = { string: "str", integer: "int", number: "float", boolean: "bool", null: "None" };

const pascal = (name) => name.replace(/(?:^|_)(\w)/g, (_, letter) => letter.toUpperCase());
const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** A variant is tagged by a field with a fixed value, or by its only key. */
function tagOf({ properties = {} }) {
  return Object.values(properties).find((field) => field.const)?.const ?? Object.keys(properties)[0] ?? "";
}

/** `options`: the types that are also wanted with Python's own spelling of their fields, for callers. */
export function pythonTypes(definitions, options, banner) {
  const classes = [];
  const aliases = [];

  function declare(name, { properties = {}, required = [] }, spell = (key) => key) {
    const fields = Object.entries(properties).map(([key, schema]) => {
      const type = typeOf(schema, name + pascal(Object.keys(properties).length > 1 ? key : "body"));
      return `    ${spell(key)}: ${required.includes(key) ? JSON.stringify(type) : `NotRequired[${JSON.stringify(type)}]`}`;
    });
    classes.push(`class ${name}(TypedDict):\n${fields.join("\n") || "    pass"}\n`);
    return name;
  }

  function typeOf(schema, name) {
    const choices = schema.oneOf ?? schema.anyOf ?? schema.allOf;
    const constants = schema.enum ?? (schema.const && [schema.const]);
    if (schema.nullable) return `${typeOf({ ...schema, nullable: false }, name)} | None`;
    if (schema.$ref) return schema.$ref.split("/").at(-1);
    if (choices) return choices.map((choice) => typeOf(choice, name + pascal(tagOf(choice)))).join(" | ");
    if (constants) return `Literal[${constants.map((value) => `'${value}'`).join(", ")}]`;
    const ofKind = (kind) =>
      SCALARS[kind] ?? (kind === "array" ? `list[${typeOf(schema.items, name)}]` : declare(name, schema));
    return [schema.type].flat().map(ofKind).join(" | ");
  }

  for (const [name, schema] of Object.entries(definitions)) {
    const type = typeOf(schema, name);
    if (type !== name) aliases.push(`${name}: TypeAlias = ${type}\n`);
  }
  for (const name of options) declare(`Python${name}`, definitions[name], snake);
  const header = `"""${banner} Bytes are strings in base64."""\n\nfrom typing import Literal, NotRequired, TypeAlias, TypedDict\n`;
  return [header, ...classes, aliases.join("")].join("\n\n");
}
