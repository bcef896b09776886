// The page that stands in for a form's reply. It only tells: a site can frame it.

import type { PageOrder } from "../worker/forms/holds.js";

const TITLES = {
  waiting: "Waiting for approval",
  sending: "Sending",
  sent: "Sent",
  rejected: "Not sent: rejected",
  blocked: "Not sent",
  unknown: "Outcome unknown",
};
const RECONNECT_MS = 200;

function connect(): void {
  const worker = chrome.runtime.connect();
  let isOver = false;
  worker.onMessage.addListener((order: PageOrder) => {
    if ("go" in order) return location.replace(order.go);
    const [heading, text] = document.querySelectorAll("h1, p");
    if (!heading || !text) return;
    heading.textContent = TITLES[order.state];
    text.textContent = order.text;
    document.title = `${TITLES[order.state]} · confirmgate`;
    document.body.dataset.confirmgate = order.state;
    isOver = order.state !== "waiting" && order.state !== "sending";
  });
  worker.onDisconnect.addListener(() => isOver || setTimeout(connect, RECONNECT_MS));
}

connect();
