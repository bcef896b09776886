// What the adapter uses of the AI SDK's types, which differ between its versions.

export interface Call {
  toolCallId: string;
  messages?: { role: string; content: unknown }[];
  abortSignal?: AbortSignal;
}

export interface Tool {
  inputSchema?: unknown;
  outputSchema?: unknown;
  toModelOutput?: unknown;
  needsApproval?: boolean | ((input: unknown, call: Call) => boolean | PromiseLike<boolean>);
  execute?(input: unknown, call: Call): unknown;
  /** In code mode, the SDK runs the tool that `bind` makes in place of this one. */
  experimental_toolCaller?: { bind?(tools: Record<string, Tool>): Tool };
}
