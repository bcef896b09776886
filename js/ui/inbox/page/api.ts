import type { reads, writes } from "../routes.js";

type Reads = ReturnType<typeof reads>;
type Writes = ReturnType<typeof writes>;

/** Not a cookie, which a browser would also send to every other port of localhost. */
const TOKEN = "confirmgate token";

/** The API is beside the script, whether or not the page's own address ends in a slash. */
const script = document.currentScript as HTMLScriptElement | null;

export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message.replace(/^./, (first) => first.toUpperCase()));
  }
}

async function send<Answer>(path: string, body?: object): Promise<Answer> {
  const token = localStorage.getItem(TOKEN);
  const response = await fetch(new URL(`api/${path}`, script?.src), {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: body ? JSON.stringify(body) : null,
    redirect: "manual",
  }).catch(() => Promise.reject(new Refusal("offline", "The inbox cannot be reached.")));
  if (response.status === 401 || response.type === "opaqueredirect") throw new Refusal("signed_out", "Sign in first.");
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer;
  throw new Refusal(answer?.code ?? "failed", answer?.message ?? `The server answered ${response.status}.`);
}

export function read<Name extends keyof Reads>(name: Name, query: Parameters<Reads[Name]>[0]) {
  return send<Awaited<ReturnType<Reads[Name]>>>(`${name}?${new URLSearchParams(query)}`);
}

export function write<Name extends keyof Writes>(name: Name, body: Parameters<Writes[Name]>[0]) {
  return send<Awaited<ReturnType<Writes[Name]>>>(name, body);
}

/** How a view reaches its gate. */
export interface Api {
  read: typeof read;
  write: typeof write;
}

export async function logIn(code: string): Promise<void> {
  localStorage.setItem(TOKEN, (await send<{ token: string }>("login", { code })).token);
}
