// What a server's final answer to a call means for the audit and for the model.

import type { Edited } from "../../index.js";
import { type Grant, namedError } from "../adapters/grant.js";
import { rewrite } from "./exact-json.js";
import { Failure, type Fields, type Message } from "./messages.js";

export function record(grant: Grant, { result, error }: Message): Promise<void> {
  if (result) return grant.finish(result.isError ? namedError("ToolError") : undefined);
  // The client repeats such a call once the user has visited the page, and the same approval covers that.
  if (error?.code === Failure.UrlElicitationRequired)
    return grant.finish(namedError("UrlElicitationRequired"), "suspended");
  return grant.finish(namedError("ProtocolError"));
}

/** Adds the sentence about an approver's edit to a tool's result. A finished task may hold that in its own `result`. */
export function withEditNotice(line: string, edited: Edited | undefined): string {
  if (!edited) return line;
  return rewrite(line, ({ result, params }) => {
    const holder: Fields = result ?? params ?? {};
    const content = holder.content ?? Object(holder.result).content;
    if (Array.isArray(content)) content.push({ type: "text", text: edited.reason });
  });
}
