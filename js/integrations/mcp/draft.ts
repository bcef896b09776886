import { Document, Scalar } from "yaml";
import manifest from "../../../package.json" with { type: "json" };
import type { Gate } from "../../index.js";
import { escapeHidden } from "../../ui/element/text.js";
import { definitionDigest, listTools } from "./catalog.js";
import { CAPABILITIES, CLIENT, Requests, type ToolDefinition, VERSION } from "./messages.js";
import { openUpstream } from "./open-upstream.js";
import type { Server } from "./upstream.js";

const clientInfo = { name: manifest.name, version: manifest.version };

export async function toolsOf(server: Server): Promise<ToolDefinition[]> {
  const requests = new Requests((message) => upstream.send(message));
  const upstream = await openUpstream(server, { receive: (message) => requests.take(message), onNewSession() {} });
  async function list(): Promise<ToolDefinition[]> {
    const greeting = await requests
      .ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo })
      .catch(() => {});
    if (greeting) upstream.send({ method: "notifications/initialized" });
    const envelope = greeting ? {} : { _meta: { [VERSION]: "2026-07-28", [CAPABILITIES]: {}, [CLIENT]: clientInfo } };
    return (await listTools(requests, envelope)).tools;
  }
  const failed = upstream.ended.then((code) =>
    Promise.reject(new Error(`the server ended with ${code} before it listed its tools`)),
  );
  return Promise.race([list(), failed]).finally(() => upstream.close());
}

export const claimsToRead = ({ annotations }: ToolDefinition): boolean => annotations?.readOnlyHint === true;
export const summaryOf = ({ description }: ToolDefinition): string =>
  escapeHidden(
    String(description ?? "")
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, 200),
  );

/** `reads`: the tools that a person has accepted as such. */
export function draftPolicy(gate: Gate, tools: ToolDefinition[], reads: Set<string>): string {
  const document = new Document({ tools: {} });
  document.commentBefore = [
    " Read this before you use it. Set a tool's lane to read, allow, confirm or deny; one that is not listed is hidden.",
    " If a tool's definition changes, it needs confirmation again. The comments are the server's own claims.",
  ].join("\n");
  // A policy would take these two signs for a pattern that covers other tools.
  for (const tool of tools.filter(({ name }) => /^[!-~]{1,256}$/.test(name) && !/[*?]/.test(name))) {
    const key = Object.assign(new Scalar(tool.name), {
      commentBefore: ` ${claimsToRead(tool) ? "Claims to only read. " : ""}${summaryOf(tool)}`,
    });
    const entry = { lane: reads.has(tool.name) ? "read" : "confirm", definition: definitionDigest(gate, tool) };
    document.deleteIn(["tools", tool.name]);
    document.addIn(["tools"], document.createPair(key, document.createNode(entry, { flow: true })));
  }
  return document.toString({ lineWidth: 0 });
}
