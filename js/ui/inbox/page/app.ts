// The inbox's page.

import { h } from "../../element/dom.js";
import { defineReviewElement } from "../../element/element.js";
import { escapeHidden } from "../../element/text.js";
import { logIn, type Refusal, read, write } from "./api.js";
import { auditView } from "./audit.js";
import { Detail } from "./detail.js";
import { passkeysView, signWithPasskey } from "./passkeys.js";
import { QueueList } from "./queue.js";

const POLL_MS = 1000;

const queue = new QueueList(refresh);
const detail = new Detail({ read, write }, signWithPasskey, refresh);
const inbox = h("div", "inbox", queue.element, detail.element);
const tabs = Object.entries({ "": "Inbox", audit: "Audit", passkeys: "Passkeys" }).map(([page, name]) =>
  h("a", { href: `#/${page}` }, name),
);
const who = h("p", "note clipped");
const trouble = h("p", { className: "problem", role: "alert" });
const main = h("main", "");
let user: string | undefined;
let latest = 0;

function route(): void {
  if (user === undefined) return;
  const [, page = "", id] = location.hash.split("/");
  const view = page === "audit" ? auditView() : page === "passkeys" ? passkeysView(user) : inbox;
  for (const tab of tabs) tab.ariaCurrent = tab.hash === (view === inbox ? "#/" : `#/${page}`) ? "page" : null;
  if (main.firstChild !== view) main.replaceChildren(view);
  const opened = page === "request" ? id : undefined;
  inbox.classList.toggle("open", opened !== undefined);
  queue.select(opened);
  detail.open(opened);
}

function showSignedOut(): void {
  user = undefined;
  who.textContent = "";
  detail.open(undefined);
  if (main.querySelector(".signed-out")) return;
  const advice =
    "Sign in to your application, or open the link that confirmgate serve has printed. Each link works once.";
  main.replaceChildren(h("section", "card outcome signed-out", h("h2", "", "Sign in first"), h("p", "note", advice)));
}

async function refresh(): Promise<void> {
  const turn = ++latest;
  try {
    const answer = await read("queue", { offset: String(queue.offset) });
    if (turn !== latest) return;
    trouble.textContent = "";
    queue.update(answer);
    document.title = answer.total > 0 ? `(${answer.total}) confirmgate` : "confirmgate";
    if (user !== answer.user) {
      user = answer.user;
      who.textContent = escapeHidden(answer.user);
      route();
    }
    queue.select(detail.id);
    await detail.update(answer);
  } catch (error) {
    const { code, message } = error as Refusal;
    if (code === "signed_out") showSignedOut();
    else trouble.textContent = message;
  }
}

/** A link's code is in its fragment, which no server or log sees. */
async function arrive(): Promise<void> {
  const code = /^#code=(.+)/.exec(location.hash)?.[1];
  if (!code) return route();
  history.replaceState(null, "", "#/");
  await logIn(code).catch(() => {});
  await refresh();
}

async function poll(): Promise<void> {
  await refresh();
  setTimeout(poll, POLL_MS);
}

defineReviewElement();
document.body.append(h("header", "", h("h1", "", "confirmgate"), h("nav", "", tabs), who), trouble, main);
addEventListener("hashchange", arrive);
arrive().then(poll);
