// What the proxy needs of the server behind it, whatever the transport.

import type { Message } from "./messages.js";

export interface Server {
  /** A command with its arguments, or else a URL. */
  words: string[];
  url?: string | undefined;
  header?: string[] | undefined;
}

export interface Upstream {
  /** `line`: the message's own text, where it is passed on unchanged. */
  send(message: Message, line?: string, headers?: Record<string, string>): void;
  close(): Promise<void>;
  /** Gives its exit code, if it ends. */
  ended: Promise<number>;
}

/** Why a request has no answer. A server has not acted on one that is `refused`, and may have on one that is `lost`. */
export type Unanswered = "refused" | "lost";

export interface Listener {
  /** With `unanswered`, the message is an error that the transport has made in place of the server's answer. */
  receive(message: Message, line: string, unanswered?: Unanswered): void;
  /** The server had forgotten its session, and may have been replaced by another. */
  onNewSession(): void;
}

/** How long each step of closing a server may take. */
export const GRACE_MS = 1000;
