// A captured XMLHttpRequest stays the page's own object. Its state is laid over the native one, which is never sent.

import { capture, isPlainRead, isWeb } from "./capture.js";
import type { Reply } from "./messages.js";

interface Exchange {
  method: string;
  url: string;
  isAsync: boolean;
  headers: Headers;
  mimeType?: string;
  /** While it is captured. */
  aborter?: AbortController | undefined;
  shown?: Partial<Record<(typeof OVERLAID)[number], unknown>> & { headers?: Headers };
}

const OVERLAID = [
  "readyState",
  "status",
  "statusText",
  "responseURL",
  "responseText",
  "response",
  "responseXML",
] as const;
const HEADERS_RECEIVED = 2;
const LOADING = 3;
const DONE = 4;

const exchanges = new WeakMap<XMLHttpRequest, Exchange>();

function fire(target: EventTarget, types: string[], loaded = 0, total = 0): void {
  for (const type of types)
    target.dispatchEvent(new ProgressEvent(type, { lengthComputable: total > 0, loaded, total }));
}

function advance(xhr: XMLHttpRequest, exchange: Exchange, shown: Exchange["shown"]): void {
  exchange.shown = { ...exchange.shown, ...shown };
  xhr.dispatchEvent(new Event("readystatechange"));
}

function fail(xhr: XMLHttpRequest, exchange: Exchange, type: string): void {
  exchange.aborter?.abort();
  exchange.aborter = undefined;
  exchange.shown = {};
  advance(xhr, exchange, { readyState: DONE });
  fire(xhr.upload, [type, "loadend"]);
  fire(xhr, [type, "loadend"]);
}

function decoderFor(type: string): TextDecoder {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]);
  } catch {
    return new TextDecoder();
  }
}

/** Nothing, where the body is not of the kind that was asked for. */
function parsed(kind: XMLHttpRequestResponseType, text: string, type: string): unknown {
  try {
    if (kind === "json") return JSON.parse(text);
    const markup = /[/+]xml\b/.test(type) ? "text/xml" : kind === "document" && /html/.test(type) && "text/html";
    return markup ? new DOMParser().parseFromString(text, markup) : null;
  } catch {
    return null;
  }
}

async function receive(xhr: XMLHttpRequest, exchange: Exchange, reply: Reply, signal: AbortSignal): Promise<void> {
  const headers = new Headers(reply.headers);
  const type = exchange.mimeType ?? headers.get("content-type") ?? "";
  const total = Number(headers.get("content-length"));
  advance(xhr, exchange, {
    readyState: HEADERS_RECEIVED,
    status: reply.status,
    statusText: reply.statusText,
    responseURL: reply.url,
    headers,
  });
  const kind = xhr.responseType;
  const decoder = decoderFor(type);
  const reader = reply.body?.getReader();
  const isText = kind === "" || kind === "text";
  const isBinary = kind === "blob" || kind === "arraybuffer";
  const chunks = [] as BlobPart[];
  let text = "";
  let loaded = 0;
  for (let chunk = await reader?.read(); chunk?.value && !signal.aborted; chunk = await reader?.read()) {
    loaded += chunk.value.length;
    if (isBinary) chunks.push(chunk.value);
    else text += decoder.decode(chunk.value, { stream: true });
    advance(xhr, exchange, { readyState: LOADING, ...(isText && { responseText: text, response: text }) });
    fire(xhr, ["progress"], loaded, total);
  }
  text += decoder.decode();
  const blob = new Blob(chunks, { type });
  const value = kind === "blob" ? blob : kind === "arraybuffer" ? await blob.arrayBuffer() : parsed(kind, text, type);
  if (signal.aborted) return;
  exchange.aborter = undefined;
  const responseXML = kind === "" || kind === "document" ? value : null;
  advance(xhr, exchange, {
    readyState: DONE,
    responseXML,
    ...(isText ? { responseText: text, response: text } : { response: value }),
  });
  fire(xhr, ["load", "loadend"], loaded, total);
}

async function hold(
  xhr: XMLHttpRequest,
  exchange: Exchange,
  given: Document | BodyInit | null,
  native: () => void,
): Promise<void> {
  const { method, url, headers } = exchange;
  exchange.aborter = new AbortController();
  const { signal } = exchange.aborter;
  const body =
    given instanceof Document
      ? new Blob([new XMLSerializer().serializeToString(given)], { type: "application/xml" })
      : given;
  const timer = xhr.timeout && setTimeout(() => !signal.aborted && fail(xhr, exchange, "timeout"), xhr.timeout);
  try {
    const request = new Request(url, {
      method,
      headers,
      body,
      signal,
      credentials: xhr.withCredentials ? "include" : "same-origin",
    });
    const verdict = await capture(request, body);
    if (verdict === "native") {
      exchange.aborter = undefined;
      return native();
    }
    fire(xhr, ["loadstart"]);
    if (verdict === "failed") return fail(xhr, exchange, "error");
    const size = body === null ? 0 : (await request.blob()).size;
    if (size > 0) fire(xhr.upload, ["loadstart", "progress", "load", "loadend"], size, size);
    if (!signal.aborted) await receive(xhr, exchange, verdict, signal);
  } catch {
    if (!signal.aborted) fail(xhr, exchange, "error");
  } finally {
    clearTimeout(timer);
  }
}

export function shimXhr(): void {
  const prototype = XMLHttpRequest.prototype;
  const { open, setRequestHeader, overrideMimeType, send, abort, getResponseHeader, getAllResponseHeaders } = prototype;
  const methods: Partial<XMLHttpRequest> & ThisType<XMLHttpRequest> = {
    open(...call: [method: string, url: string | URL, isAsync?: boolean]) {
      exchanges.get(this)?.aborter?.abort();
      const url = URL.parse(call[1], document.baseURI)?.href ?? "";
      exchanges.set(this, {
        method: String(call[0]),
        url,
        isAsync: call.length < 3 || !!call[2],
        headers: new Headers(),
      });
      Reflect.apply(open, this, call);
    },
    setRequestHeader(name, value) {
      setRequestHeader.call(this, name, value);
      exchanges.get(this)?.headers.append(name, value);
    },
    overrideMimeType(mimeType) {
      overrideMimeType.call(this, mimeType);
      Object.assign(exchanges.get(this) ?? {}, { mimeType });
    },
    send(given = null) {
      const exchange = exchanges.get(this);
      const native = () => send.call(this, given);
      if (!exchange?.isAsync || !isWeb(exchange.url)) return native();
      if (exchange.aborter || exchange.shown)
        throw new DOMException("The object's state must be OPENED.", "InvalidStateError");
      const body = /^(GET|HEAD)$/i.test(exchange.method) ? null : given;
      if (isPlainRead(exchange.method, exchange.headers, body !== null)) native();
      else hold(this, exchange, body, native);
    },
    abort() {
      const exchange = exchanges.get(this);
      if (exchange?.aborter) fail(this, exchange, "abort");
      if (exchange?.shown) exchange.shown = { readyState: 0 };
      else abort.call(this);
    },
    getResponseHeader(name) {
      return exchanges.get(this)?.shown?.headers?.get(name) ?? getResponseHeader.call(this, name);
    },
    getAllResponseHeaders() {
      const headers = exchanges.get(this)?.shown?.headers;
      return headers
        ? Array.from(headers, ([name, value]) => `${name}: ${value}\r\n`).join("")
        : getAllResponseHeaders.call(this);
    },
  };
  Object.assign(prototype, methods);
  for (const name of OVERLAID) {
    const native = Object.getOwnPropertyDescriptor(prototype, name)?.get;
    Object.defineProperty(prototype, name, {
      get(this: XMLHttpRequest) {
        return exchanges.get(this)?.shown?.[name] ?? native?.call(this);
      },
    });
  }
}
