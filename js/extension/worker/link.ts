// The worker's end of the link to a launcher, whose relay and inbox call it.

import { decode, encode } from "../../integrations/playwright/wire.js";
import { INBOX_CALLS } from "../../ui/inbox/routes.js";
import { restored } from "./forms/holds.js";
import { adopt, currentRun } from "./network.js";
import { current } from "./state.js";

const RECONNECT_MS = 1000;
const HEARTBEAT_MS = 20_000;

async function perform(name: string, input: [string, { signed?: unknown }]): Promise<unknown> {
  if (name === "adopt") return Reflect.apply(adopt, undefined, input);
  if (name === "currentRun") return currentRun();
  const call = INBOX_CALLS.find((known) => known === name);
  const [{ gate, settings }] = await Promise.all([current(), restored]);
  // Without named approvers, the link itself could approve.
  if (!call || Object.keys(settings.policy.approvers ?? {}).length === 0)
    throw new Error(`the link has no call ${name}`);
  const [id, { signed, ...decision } = {}] = input;
  return Reflect.apply(gate[call], gate, signed ? [id, { ...decision, sign: () => signed }] : input);
}

export function openLink(url: string): void {
  const socket = new WebSocket(url);
  const heartbeat = setInterval(chrome.runtime.getPlatformInfo, HEARTBEAT_MS);
  socket.onmessage = async ({ data }) => {
    const { id, name, input } = decode(data);
    const answer = await perform(name, input).then(
      (value) => ({ value }),
      ({ code, message }) => ({ error: { code, message } }),
    );
    socket.send(encode({ id, ...answer }));
  };
  socket.onclose = () => {
    clearInterval(heartbeat);
    setTimeout(openLink, RECONNECT_MS, url);
  };
}
