import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { createRequestListener } from "@remix-run/node-fetch-server";
import { inboxHandler } from "confirmgate/review";
import { addAuthenticator, assertPresentable, newPage } from "../support/browser.mjs";
import { newHome } from "../support/command.mjs";
import { mail, refund, setUp } from "../support/gate.mjs";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";

const scope = "support-chat-81";
const policy = {
  unknown: "confirm",
  tools: {
    web_fetch: { inspect: "http" },
    pay_invoice: {
      rules: [
        {
          when: { amount: { min: 1000 } },
          lane: "confirm",
          retype: "amount",
          reason: "payments from 1,000 need approval",
        },
      ],
    },
  },
};
const invoice = {
  to: "billing@northwind.example",
  amount: 480,
  currency: "EUR",
  account: "0000 4417 2050",
  reference: "INV-2041",
};
const click = (page, name) => page.getByRole("button", { name }).click();
const sees = (page, text) => page.getByText(text).first().waitFor();

async function start(t, options) {
  const home = newHome(policy);
  const [agent, server, page] = [
    await home.agent(),
    await home.serve(t, "--as", "lee", "--as", "kim"),
    await newPage(t, options),
  ];
  await page.goto(await server.link("lee"));
  await sees(page, "Nothing waits for you");
  return { ...agent, home, server, page };
}

test("another request opens while a decision is under way", needsChromium, async (t) => {
  const { page, request } = await start(t);
  const [first, second] = [await request(mail), await request(refund(777))];
  const stalled = new Promise((resolve) => page.route(/approve/, resolve));
  await page.click(`a[href$="${first.id}"]`);
  await click(page, "Approve");
  const route = await stalled;
  await page.click(`a[href$="${second.id}"]`);
  await page.locator("confirmgate-review").getByText("777").waitFor();
  await route.continue();
});

test("a request appears live, is edited and approved, and runs as edited", needsChromium, async (t) => {
  const { page, request, approved, run } = await start(t);
  await assertPresentable(page, "empty");
  await approved({ tool: "pay_invoice", args: invoice }, { scope });
  const args = { ...invoice, to: "billing@northwlnd.example", amount: 4800, reference: "INV-2041\u200b" };
  const running = run(
    { tool: "pay_invoice", args },
    { scope, requester: "billing-agent", purpose: "Pay the corrected invoice from this morning's e-mail", ask() {} },
  );
  await request(mail, { scope: "support-chat-79" });
  await request(
    { tool: "web_fetch", args: { method: "DELETE", url: "https://api.example.test/v1/customers/4417" } },
    { scope: "cleanup-job" },
  );
  await page.getByRole("link", { name: /web_fetch/ }).waitFor();
  await page.getByRole("link", { name: /pay_invoice/ }).click();
  await page.getByRole("button", { name: "Approve anyway" }).click({ trial: true });
  assert.match(
    await page.getByRole("list", { name: "Warnings" }).innerText(),
    /U\+200B.*looks like northwind.example/s,
  );
  await assertPresentable(page, "review");

  await click(page, "Edit…");
  await page.getByLabel("amount (JSON)").fill("1,000");
  await click(page, "Review the edit");
  await sees(page, "amount must be valid JSON");
  await assertPresentable(page, "edit");
  await page.getByLabel("amount (JSON)").fill("1000");
  await page.getByLabel("to", { exact: true }).fill(invoice.to);
  await click(page, "Review the edit");
  await sees(page, /lee edited the agent's request .*: 2 fields differ/);
  await page.getByLabel("Type the value of amount").fill("4800");
  await click(page, "Approve");
  await sees(page, "What was typed is not the value of amount");
  await page.getByLabel("Type the value of amount").fill("1000");
  await click(page, "Approve");
  await sees(page, "The agent can now run this action");
  assert.deepEqual((await running).args, { ...args, to: invoice.to, amount: 1000 });

  await page.getByRole("link", { name: "Audit" }).click();
  await click(page, "Verify the chain");
  await sees(page, /All \d+ entries verify/);
  await assertPresentable(page, "audit");
  await page.getByRole("searchbox").fill("LEE edited");
  await until(async () => (await page.locator(".timeline li").count()) === 1);
});

test("on a phone: markup stays text, secrets wait to be revealed, and long values open", needsChromium, async (t) => {
  const { page, request, gate, server } = await start(t, {
    viewport: { width: 375, height: 740 },
    isMobile: true,
    hasTouch: true,
  });
  const markup = "<img src=x onerror=alert(1)></script>";
  const body = new URLSearchParams({
    user: markup,
    password: "hunter2",
    note: `${"word ".repeat(300)}THE END`,
  }).toString();
  const args = {
    method: "POST",
    url: "https://accounts.example.test/a/very/long/path/that/has/to/wrap/somewhere?x=1",
    body,
  };
  const { id } = await request({ tool: "web_fetch", args }, { scope: markup, purpose: markup });
  await request({ tool: markup, args: { [markup]: markup } }, { requester: markup });
  await sees(page, "2 waiting");
  await assertPresentable(page, "phone-list");
  const bodies = [];
  page.on("response", (response) => bodies.push(response.text().catch(() => "")));
  await page.getByRole("link", { name: /web_fetch/ }).click();
  const fields = page.locator(".fields");
  assert.match(await fields.innerText(), /<img src=x/);
  assert.doesNotMatch(
    (await fields.innerText()) + (await Promise.all(bodies)).join().replaceAll("THE END", ""),
    /hunter2|THE END/,
  );
  await page.getByRole("button", { name: "Approve" }).click({ trial: true });
  await assertPresentable(page, "phone-review");
  await click(page, "Reveal secrets");
  await sees(page, "hunter2");
  await click(page, /Show all \(1,007 more characters\)/);
  await sees(page, "THE END");
  await gate.reject(id, { by: "kim" });
  await sees(page, "no longer pending: it is rejected");
  await page.goto(`${server.url}#/audit`);
  await sees(page, "That is all");
  await assertPresentable(page, "phone-audit");
  assert.equal(await page.locator("img, body script").count(), 0);
});

test("by keyboard alone; and a link to a request is no credential", needsChromium, async (t) => {
  const { page, request, run, server } = await start(t);
  const { id } = await request(mail, { scope });
  const stranger = await newPage(t);
  await stranger.goto(`${server.url}#/request/${id}`);
  await sees(stranger, "Sign in first");
  assert.doesNotMatch(await stranger.content(), /send_email/);
  await assertPresentable(stranger, "signed-out");

  await sees(page, "1 waiting");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab", "Tab", "Tab", "Enter");
  await sees(page, "Exactly what will run");
  await press("Tab", "Enter");
  await page.keyboard.type("not now");
  await press("Tab", "Tab", "Enter");
  await sees(page, "It will not run");
  assert.match((await run(mail, { scope })).reason, /lee rejected this action: not now/);
});

test("two people enrol passkeys and both must sign", needsChromium, async (t) => {
  const { page, home, server } = await start(t);
  const pages = { lee: page, kim: await newPage(t) };
  await pages.kim.goto(await server.link("kim"));
  const [approvers, tamper] = [{}, {}];
  for (const [name, page] of Object.entries(pages)) {
    tamper[name] = await addAuthenticator(page);
    await page.getByRole("link", { name: "Passkeys" }).click();
    await click(page, "Create a passkey");
    approvers[name] = /passkey:\S+/.exec(await page.locator("pre").innerText())[0];
    await until(() => server.printed().includes(approvers[name]));
  }
  await assertPresentable(page, "passkeys");
  const { request, result } = await home.agent({ policy: { approvers, tools: { refund: { quorum: 2 } } } });
  const { id } = await request(refund(5000), { scope });
  for (const page of Object.values(pages)) await page.goto(`${server.url}#/request/${id}`);

  await tamper.lee({ isBadUV: true });
  await click(page, "Sign and approve");
  await sees(page, "did not verify its user");
  await tamper.lee({ isBadUV: false });
  await click(page, "Sign and approve");
  await sees(page, "It needs 1 more approver");
  assert.equal(await result(refund(5000), { scope }), "pending");
  await sees(pages.kim, "2 of kim, lee; signed by lee");
  await click(pages.kim, "Sign and approve");
  await sees(pages.kim, "The agent can now run");
  assert.equal(await result(refund(5000), { scope }), "done");
});

test("it works under a framework that takes away a last slash, and offers RS256", needsChromium, async (t) => {
  const { gate, store, request, result } = await setUp();
  const app = createServer();
  await once(app.listen(0, "127.0.0.1"), "listening");
  t.after(() => app.close().closeAllConnections());
  const url = `http://localhost:${app.address().port}/admin/approvals/`;
  const inbox = inboxHandler(gate, { url, authenticate: () => "lee" });
  // As Next.js does by default.
  const route = (request) =>
    request.url.endsWith("/") ? Response.redirect(request.url.slice(0, -1), 308) : inbox(request);
  app.on("request", createRequestListener(route));
  const page = await newPage(t);
  await page.goto(`${url}#/request/${(await request(mail, { scope })).id}`);
  await click(page, "Approve");
  await sees(page, "The agent can now run");
  assert.equal(await result(mail, { scope }), "done");

  await addAuthenticator(page);
  await page.evaluate(() => {
    const create = navigator.credentials.create.bind(navigator.credentials);
    // As an authenticator that has only RS256 sees it.
    navigator.credentials.create = ({ publicKey }) => {
      const pubKeyCredParams = publicKey.pubKeyCredParams.map(({ type, alg }) => ({
        type,
        alg: alg === -257 ? alg : -1,
      }));
      return create({ publicKey: { ...publicKey, pubKeyCredParams } });
    };
  });
  await page.getByRole("link", { name: "Passkeys" }).click();
  await click(page, "Create a passkey");
  const [lee] = /passkey:\S{400,}/.exec(await page.locator("pre").innerText());
  const signed = await setUp({ store, policy: { approvers: { lee }, unknown: "confirm" } });
  await page.goto(`${url.slice(0, -1)}#/request/${(await signed.request(refund(5), { scope })).id}`);
  await click(page, "Sign and approve");
  await sees(page, "The agent can now run");
  assert.equal(await signed.result(refund(5), { scope }), "done");
});

test("the element works in an application's own page, which cannot frame the inbox", needsChromium, async (t) => {
  const { url } = await newHome(policy).serve(t);
  const script = readFileSync(new URL(import.meta.resolve("confirmgate/review")));
  const app = createServer((request, response) => {
    response.setHeader("content-type", request.url === "/" ? "text/html" : "text/javascript");
    response.end(
      request.url === "/" ? `<confirmgate-review></confirmgate-review><iframe src="${url}"></iframe>` : script,
    );
  });
  await once(app.listen(0, "127.0.0.1"), "listening");
  t.after(() => app.close().closeAllConnections());
  const { gate, request } = await setUp();
  const review = await gate.review((await request(mail)).id);
  const page = await newPage(t, {}, /frame-ancestors/);
  await page.goto(`http://localhost:${app.address().port}/`);
  await page.evaluate(async (review) => {
    const approve = ({ digest }) => (document.title = digest);
    Object.assign(document.querySelector("confirmgate-review"), { review, actions: { approve } });
    (await import("/review.js")).defineReviewElement();
  }, review);
  assert.deepEqual(await page.getByRole("button").allInnerTexts(), ["Approve"]);
  await click(page, "Approve");
  assert.equal(await page.title(), review.digest);
  assert.match(page.frames()[1].url(), /^chrome-error:/);
});
