import { type Api, Refusal } from "../../ui/inbox/page/api.js";
import type { own } from "../worker/routes.js";

type Own = typeof own & { checkpoint(_: object): Promise<string> };

async function send(name: string, input: unknown) {
  const { value, error } = await chrome.runtime.sendMessage({ name, input });
  if (error) throw new Refusal(error.code, error.message);
  return value;
}

export const api: Api = { read: send, write: send };

export const ask: <Name extends keyof Own>(
  name: Name,
  input: Parameters<Own[Name]>[0],
) => Promise<Awaited<ReturnType<Own[Name]>>> = send;
