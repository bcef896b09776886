import { readBody } from "../../http/streams.js";
import type { Awaitable, ErrorCode } from "../../index.js";
import base from "../element/base.css";
import page from "./page/page.css";
import { type InboxGate, reads, writes } from "./routes.js";

export interface InboxOptions {
  /** Where browsers reach the inbox, such as `https://app.example.test/approvals/`. Other hosts and origins are refused. */
  url: string | URL | readonly (string | URL)[];
  /** Gives the name of the signed-in approver; or nothing, or a response such as a redirect to a login. */
  authenticate(request: Request): Awaitable<string | Response | undefined>;
  /** Told of a passkey that an approver has made. It approves nothing until the policy lists `key`. */
  onEnrol?: ((approver: string, key: string) => unknown) | undefined;
  /** Trades the code of a link that ends in `#code=…` for a token, which the page then sends as `Authorization: Bearer`. */
  redeem?: ((code: string) => Awaitable<string | undefined>) | undefined;
}

/** Room for an edit of the largest arguments that a gate takes by default. */
const LARGEST_BODY = 40 << 20;
const LARGEST_LOGIN = 1024;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** `folder` leads from the page to the inbox's other paths. */
const html = (folder: string) => `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>confirmgate</title><link rel="icon" href="data:,"><link rel="stylesheet" href="${folder}app.css"><script src="${folder}app.js" defer></script>
<body><noscript>The inbox needs JavaScript.</noscript></body></html>`;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  unknown_request: 404,
  not_pending: 409,
  expired: 409,
  digest_mismatch: 409,
  too_large: 413,
  store_corrupt: 500,
  core_failed: 500,
  store_failed: 503,
  closed: 503,
};

function respond(type: string, body: string, status = 200): Response {
  return new Response(body, { status, headers: { ...HEADERS, "content-type": `${type}; charset=utf-8` } });
}

const json = (value: unknown, status?: number) => respond("application/json", JSON.stringify(value ?? null), status);
const refuse = (status: number, message: string, code = "refused") => json({ code, message }, status);

function asset(name: string, pathname: string): Response | undefined {
  // Frameworks differ on whether they add a last slash or take it away, so the page is served either way.
  const last = pathname.slice(pathname.lastIndexOf("/") + 1).replaceAll("&", "&amp;");
  if (name === "") return respond("text/html", html(last === "" ? "" : `./${last}/`));
  if (name === "app.js") return respond("text/javascript", INBOX_SCRIPT);
  return name === "app.css" ? respond("text/css", base + page) : undefined;
}

async function bodyOf(request: Request, limit: number): Promise<Record<string, unknown> | Response> {
  if (request.headers.get("content-type")?.split(";")[0] !== "application/json") return refuse(415, "send JSON");
  const bytes = request.body ? await readBody(request.body, limit, request.signal) : new Uint8Array();
  if (bytes.length > limit) return refuse(413, `the body is larger than ${limit} bytes`);
  try {
    return Object(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    return refuse(400, "the body is not JSON");
  }
}

async function call(routes: object, name: string, input: object): Promise<Response> {
  const route = Object.entries(routes).find(([known]) => name === `api/${known}`)?.[1];
  if (!route) return refuse(404, "there is nothing here for this method");
  try {
    return json(await route(input));
  } catch (error) {
    // By name, so that a page which only draws reviews need not load the gate.
    const { name, code, message } = Object(error);
    if (name === "InvalidCharacterError") return refuse(400, "the passkey's answer is not base64url");
    if (name !== "GateError") throw error;
    return refuse(STATUSES[code as ErrorCode] ?? 400, message, code);
  }
}

/**
 * The inbox as a function from `Request` to `Response`. Send it every path under `options.url`.
 *
 * @example
 * const inbox = inboxHandler(gate, { url: "https://app.example.test/approvals", authenticate: nameOfSignedInUser });
 * export { inbox as GET, inbox as POST };
 */
export function inboxHandler(gate: InboxGate, options: InboxOptions): (request: Request) => Promise<Response> {
  const { authenticate, onEnrol, redeem } = options ?? {};
  if (!options?.url || typeof authenticate !== "function")
    throw new TypeError("inboxHandler needs url and authenticate");
  const places = [options.url].flat().map((url) => new URL(String(url).replace(/\/?$/, "/")));

  async function logIn(request: Request): Promise<Response> {
    const body = await bodyOf(request, LARGEST_LOGIN);
    if (body instanceof Response) return body;
    const token = typeof body.code === "string" ? await redeem?.(body.code) : undefined;
    return token ? json({ token }) : refuse(401, "this sign-in link has been used, or is not valid", "signed_out");
  }

  return async (request) => {
    const { method, headers } = request;
    const url = new URL(request.url);
    const place = places.find(({ host }) => host === (headers.get("host") ?? url.host).toLowerCase());
    if (!place) return refuse(403, "the Host header is not that of the inbox's url");
    if (!`${url.pathname}/`.startsWith(place.pathname)) return refuse(404, "this path is not within the inbox's url");
    const name = url.pathname.slice(place.pathname.length);

    const isRead = method === "GET" || method === "HEAD";
    if (!isRead && method !== "POST") return refuse(405, "use GET or POST");
    const origin = headers.get("origin");
    const isOwn = origin === null ? isRead : places.some((known) => known.origin === origin);
    const isEmbedded = name !== "" && !["same-origin", "none"].includes(headers.get("sec-fetch-site") ?? "none");
    if (!isOwn || isEmbedded) return refuse(403, "the request does not come from the inbox's own page");
    if (!isRead && name === "api/login") return logIn(request);

    const user = await authenticate(request);
    if (typeof user === "object" && user) {
      if ("headers" in user && "status" in user) return user;
      throw new TypeError("authenticate must give a name, a Response or nothing");
    }
    // The page and its script hold no data.
    const found = isRead ? asset(name, url.pathname) : undefined;
    if (found) return found;
    if (typeof user !== "string" || user === "") return refuse(401, "sign in first", "signed_out");
    if (isRead) return call(reads(gate, user), name, Object.fromEntries(url.searchParams));
    const body = await bodyOf(request, LARGEST_BODY);
    const enrol = (key: string) => /^passkey:[\w:./-]{1,4000}$/.test(String(key)) && onEnrol?.(user, String(key));
    return body instanceof Response ? body : call(writes(gate, user, enrol), name, body);
  };
}
