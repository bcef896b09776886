/** The arguments that a schema marks with `x-mcp-header`, as the headers that an HTTP server expects them in. */
export function mirroredHeaders(schema: unknown, value: unknown): [string, string][] {
  const { properties, "x-mcp-header": header } = Object(schema);
  if (typeof header === "string" && /^(string|number|boolean)$/.test(typeof value)) {
    const text = String(value);
    const isPlain = /^[!-~]([\t -~]*[!-~])?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text);
    return [[`Mcp-Param-${header}`, isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`]];
  }
  return Object.entries(properties ?? {}).flatMap(([name, inner]) => mirroredHeaders(inner, Object(value)[name]));
}
