// Lets the inbox of a launcher reach this gate. It gains no power to approve, since the policy names approvers.

import { decode, encode } from "../../integrations/playwright/wire.js";
import { INBOX_CALLS } from "../../ui/inbox/routes.js";
import { restored } from "./forms/holds.js";
import { current } from "./state.js";

const RECONNECT_MS = 1000;
const HEARTBEAT_MS = 20_000;

async function perform(name: string, input: [string, { signed?: unknown }]): Promise<unknown> {
  const [call, [{ gate }]] = [INBOX_CALLS.find((known) => known === name), await Promise.all([current(), restored])];
  if (!call) throw new Error(`the inbox has no call ${name}`);
  const [id, { signed, ...decision } = {}] = input;
  return Reflect.apply(gate[call], gate, signed ? [id, { ...decision, sign: () => signed }] : input);
}

export function openLink(url: string): void {
  const socket = new WebSocket(url);
  const heartbeat = setInterval(chrome.runtime.getPlatformInfo, HEARTBEAT_MS);
  socket.onmessage = async ({ data }) => {
    const { turn, name, input } = decode(data);
    const answer = await perform(name, input).then(
      (value) => ({ value }),
      ({ code, message }) => ({ error: { code, message } }),
    );
    socket.send(encode({ turn, ...answer }));
  };
  socket.onclose = () => {
    clearInterval(heartbeat);
    setTimeout(openLink, RECONNECT_MS, url);
  };
}
