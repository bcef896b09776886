// What the shim, the bridge and the worker say to each other. Only the last two trust each other.

export const HANDSHAKE = "confirmgate handshake";

export type Pairs = [string, string][];

export type Init = Pick<
  Request,
  "method" | "mode" | "credentials" | "cache" | "redirect" | "referrer" | "referrerPolicy" | "integrity" | "keepalive"
> & {
  headers: Pairs;
};

export function initOf(request: Request): Init {
  const { method, mode, credentials, cache, redirect, referrer, referrerPolicy, integrity, keepalive, headers } =
    request;
  return {
    method,
    mode,
    credentials,
    cache,
    redirect,
    referrer,
    referrerPolicy,
    integrity,
    keepalive,
    headers: [...headers],
  };
}

/** From the shim. */
export interface Captured {
  url: string;
  init: Init;
  body: Blob | ArrayBuffer | null;
  isFormData: boolean;
}

export interface Reply extends Pick<Response, "status" | "statusText" | "url" | "redirected" | "type" | "body"> {
  headers: Pairs;
}

/** To the shim. `native`: the request is none of the gate's business. */
export type Verdict = Reply | "native" | "failed";

/** From the bridge to the worker. */
export interface Proposed {
  url: string;
  init: Init;
  /** In base64. `true`: it is too large to pass on. */
  body: string | true | undefined;
  isFormData: boolean;
  followsInput: boolean;
}

/** From the bridge, when a form has been captured in or near its frame. */
export interface Witness {
  origin: string;
  url: string;
  secrets: string[];
  /** When it gathered a form's fields, or 0 if it has not since it was last asked. */
  submittedAt: number;
}

export interface Send {
  url: string;
  method: string;
  headers: Pairs;
  /** In base64. `true`: the same as before. */
  body: string | true | undefined;
}

export interface Deliver {
  redirected: boolean;
  isUnfollowed: boolean;
  /** The header, which is taken off every reply so that the browser follows nothing by itself. */
  location: string | undefined;
}

export type Order = { send: Send } | { deliver: Deliver } | "native" | "failed";
