import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Gate } from "../../index.js";
import { jsonSchema } from "../adapters/json-schema.js";
import type { Fields, Requests, ToolDefinition } from "./messages.js";

const MOST_PAGES = 1000;

export interface KnownTool {
  definition: ToolDefinition;
  digest: string;
  schema: StandardSchemaV1;
}

/** Of all that tells a model or a person what the tool does. Empty if the definition is not plain JSON. */
export function definitionDigest(
  gate: Gate,
  { name, title, description, inputSchema, outputSchema, annotations }: ToolDefinition,
): string {
  try {
    return gate
      .digest({ tool: name, args: { title, description, inputSchema, outputSchema, annotations } })
      .slice(0, 32);
  } catch {
    return "";
  }
}

export function toolsIn(result: Fields): ToolDefinition[] {
  return Array.isArray(result.tools)
    ? result.tools.filter((tool) => typeof tool?.name === "string" && tool.name.isWellFormed())
    : [];
}

export async function listTools(server: Requests, envelope: Fields): Promise<ToolDefinition[]> {
  const tools: ToolDefinition[] = [];
  for (let [page, cursor]: [number, unknown?] = [0]; page < MOST_PAGES; page++) {
    const result = await server.ask("tools/list", { ...envelope, cursor });
    tools.push(...toolsIn(result));
    cursor = result.nextCursor;
    if (!cursor) return tools;
  }
  throw new Error(`the server's tools take more than ${MOST_PAGES} pages`);
}

/** The server's tools, as they were last listed for the client or for us. */
export class Catalog {
  private readonly tools = new Map<string, KnownTool>();
  private listing: Promise<void> | undefined;

  constructor(
    private readonly gate: Gate,
    private readonly server: Requests,
  ) {}

  note(definitions: ToolDefinition[]): void {
    const seen = new Set<string>();
    for (const definition of definitions) {
      // Of two tools with one name, the client may read one and the server run the other.
      const digest = seen.has(definition.name) ? "" : definitionDigest(this.gate, definition);
      seen.add(definition.name);
      this.tools.set(definition.name, { definition, digest, schema: jsonSchema(Object(definition.inputSchema)) });
    }
  }

  forget(): void {
    this.tools.clear();
  }

  async get(name: string, envelope: Fields): Promise<KnownTool | undefined> {
    if (this.tools.has(name)) return this.tools.get(name);
    this.listing ??= listTools(this.server, envelope)
      .then((definitions) => this.note(definitions))
      .finally(() => {
        this.listing = undefined;
      });
    await this.listing;
    return this.tools.get(name);
  }
}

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
