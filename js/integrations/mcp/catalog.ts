import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Action, Gate } from "../../index.js";
import { jsonSchema } from "../adapters/json-schema.js";
import type { Fields, Requests, ToolDefinition } from "./messages.js";

const MOST_PAGES = 1000;
/** Calls share a listing, so one that is never answered must not hold them all for good. */
const PAGE_TIMEOUT_MS = 120_000;

export interface KnownTool {
  definition: ToolDefinition;
  schema: StandardSchemaV1;
  /** The server's definition, or the one that the client has read, is not the one that the policy accepted. */
  isChanged: boolean;
}

/** A digest of all that tells a model or a person what the tool does. It is empty if that is not plain JSON. */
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

interface Listing {
  tools: ToolDefinition[];
  /** The shortest lifetime that a page gave, if any did. */
  ttlMs: number | undefined;
}

/** An empty cursor is a cursor like any other. Some servers send it for the end, and then refuse it or start over. */
export async function listTools(server: Requests, envelope: Fields): Promise<Listing> {
  const listing: Listing = { tools: [], ttlMs: undefined };
  const seen = new Set<string>();
  let cursor: unknown;
  while (seen.size < MOST_PAGES) {
    const asking = server.ask("tools/list", { ...envelope, cursor }, AbortSignal.timeout(PAGE_TIMEOUT_MS));
    const page = await (cursor === "" ? asking.catch(() => undefined) : asking);
    if (!page) return listing;
    const tools = toolsIn(page);
    const identity = JSON.stringify([page.nextCursor, tools.map(({ name }) => name)]);
    if (seen.has(identity)) return listing;
    seen.add(identity);
    for (const tool of tools) listing.tools.push(tool);
    if (page.ttlMs !== undefined) listing.ttlMs = Math.min(listing.ttlMs ?? Infinity, Number(page.ttlMs) || 0);
    cursor = page.nextCursor ?? undefined;
    if (cursor === undefined) return listing;
  }
  throw new Error(`the server's tools take more than ${MOST_PAGES} pages`);
}

/** Tools with one name are all kept, since the client may read one and the server run the other. */
function groupByName(tools: ToolDefinition[]): Map<string, ToolDefinition[]> {
  const byName = new Map<string, ToolDefinition[]>();
  for (const tool of tools) if (!byName.get(tool.name)?.push(tool)) byName.set(tool.name, [tool]);
  return byName;
}

interface Snapshot {
  byName: Map<string, ToolDefinition[]>;
  /** When the server was asked, by `performance.now()`. */
  askedAt: number;
  ttlMs: number | undefined;
}

/** The server's tools: as they are now, and as the client was last shown them. */
export class Catalog {
  private snapshot: Snapshot | undefined;
  private listing: Promise<Snapshot> | undefined;
  private changedAt = -Infinity;
  /** The pages of the client's latest listing, by their cursor. */
  private readonly shownPages = new Map<unknown, Map<string, ToolDefinition[]>>();
  private readonly schemas = new WeakMap<ToolDefinition, StandardSchemaV1>();

  constructor(
    private readonly gate: Gate,
    private readonly server: Requests,
  ) {}

  /** Notes a page that the client has been given. It may show a change, so the proxy's own list is stale. */
  noteShown(cursor: unknown, tools: ToolDefinition[]): void {
    if (cursor === undefined) this.shownPages.clear();
    this.shownPages.set(cursor, groupByName(tools));
    this.invalidate();
  }

  invalidate(): void {
    this.changedAt = performance.now();
  }

  /** Gives a list that the server made after `time`, or that was still fresh then. */
  private async freshAt(time: number, defaultTtlMs: number, envelope: Fields): Promise<Snapshot> {
    let { snapshot } = this;
    const isFresh = ({ askedAt, ttlMs = defaultTtlMs }: Snapshot) =>
      askedAt >= time || (askedAt > this.changedAt && askedAt + ttlMs > time);
    while (!snapshot || !isFresh(snapshot)) {
      this.listing ??= this.list(envelope).finally(() => {
        this.listing = undefined;
      });
      snapshot = await this.listing;
    }
    return snapshot;
  }

  private async list(envelope: Fields): Promise<Snapshot> {
    const askedAt = performance.now();
    const { tools, ttlMs } = await listTools(this.server, envelope);
    this.gate.checkTools(tools.map(({ name }) => name));
    this.snapshot = { byName: groupByName(tools), askedAt, ttlMs };
    return this.snapshot;
  }

  private schemaOf(definition: ToolDefinition): StandardSchemaV1 {
    const schema = this.schemas.get(definition) ?? jsonSchema(Object(definition.inputSchema));
    this.schemas.set(definition, schema);
    return schema;
  }

  private async fits(definition: ToolDefinition | undefined, args: unknown): Promise<boolean> {
    return definition !== undefined && !(await this.schemaOf(definition)["~standard"].validate(args ?? {})).issues;
  }

  /**
   * Finds the tool of a call. A server need not announce a change, so a list without a `ttlMs` is used again only where
   * nothing depends on its age: the policy has not `accepted` a definition, and the arguments fit.
   */
  async find({ tool, args }: Action, accepted: unknown, envelope: Fields): Promise<KnownTool | undefined> {
    const now = performance.now();
    let snapshot = await this.freshAt(now, accepted === undefined ? Infinity : 0, envelope);
    if (snapshot.askedAt < now && !(await this.fits(snapshot.byName.get(tool)?.[0], args).catch(() => false))) {
      this.invalidate();
      snapshot = await this.freshAt(now, 0, envelope);
    }
    const current = snapshot.byName.get(tool) ?? [];
    const [definition] = current;
    if (!definition) return undefined;
    const differs = (one: ToolDefinition) => definitionDigest(this.gate, one) !== accepted;
    const shown = () => [...this.shownPages.values()].flatMap((page) => page.get(tool) ?? []);
    const isChanged = accepted !== undefined && [...current, ...shown()].some(differs);
    return { definition, schema: this.schemaOf(definition), isChanged };
  }
}
