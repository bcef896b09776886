import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { assertPresentable } from "../support/browser.mjs";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { send, start, state, submitForm } from "../support/web.mjs";

describe("the panel, the form page and the options", needsChromium, () => {
  test("20 repeats fold into one entry, and 20 approvals at once send one", async (t) => {
    const { page, shop, effects, next, ask, panel, pending } = await start(t);
    const results = Promise.all(Array.from({ length: 20 }, () => send(page, shop("/pay"))));
    await panel.getByText("×20").waitFor();
    assert.deepEqual([(await pending()).length, await panel.evaluate(() => chrome.action.getBadgeText({}))], [1, "1"]);
    const request = await next();
    await Promise.allSettled(Array.from({ length: 20 }, () => ask("approve", request)));
    assert.deepEqual([(await results).sort(), effects().length], [[200, ...Array(19).fill("TypeError")], 1]);
    assert.equal(await panel.evaluate(() => chrome.action.getBadgeText({})), "");
  });

  test("a rejection is a network error to a script, and a clear page to a form", async (t) => {
    const { page, shop, effects, reject } = await start(t);
    const result = send(page, shop("/pay"));
    await reject();
    assert.equal(await result, "TypeError");
    await page.evaluate(submitForm, [shop("/form")]);
    await state(page, "waiting");
    await assertPresentable(page, "extension-waiting");
    await reject("/form", "<b>wrong</b> account");
    await state(page, "rejected");
    assert.match(await page.innerText("main"), /^Not sent: rejected\s+.*rejected this action: <b>wrong<\/b> account/);
    assert.deepEqual(effects(), []);
  });

  test("a person approves a login in the panel, where passwords and cards are masked, and none is kept", async (t) => {
    const { page, shop, effects, panel, next, ask } = await start(t);
    const text = `<form method=post action=/login><input name=u value=ana><input name=p type=password><input name=n autocomplete=cc-number><button>Go</button></form>`;
    async function logIn(password) {
      await page.goto(shop("/", { text }));
      await page.fill("[name=p]", password);
      await page.fill("[name=n]", "4242 4242 4242 4242");
      await page.click("button");
      return next();
    }
    await page.evaluate(() =>
      new Promise((onerror) => Object.assign(new WebSocket(origin.replace("http", "ws")), { onerror })).then(() => {}),
    );
    await logIn("hunter 2é");
    await panel.setViewportSize({ width: 380, height: 760 });
    await panel.bringToFront();
    await panel.getByText(/^Blocked: [1-9]/).click();
    await panel.getByText("The policy does not list this host under webSockets.").waitFor();
    await assertPresentable(panel, "extension-list");
    await panel.getByRole("link", { name: /login/ }).click();
    const shown = await panel.locator("confirmgate-review article").innerText();
    assert.match(shown, /ana/);
    assert.doesNotMatch(shown, /hunter|4242/);
    await assertPresentable(panel, "extension-review");
    await panel.getByRole("button", { name: /^Approve/ }).click();
    await page.getByText("POST /login").waitFor();
    assert.equal(String(effects()[0].body), "u=ana&p=hunter+2%C3%A9&n=4242+4242+4242+4242");

    const stored = () =>
      panel.evaluate(async () => {
        const result = (request) =>
          new Promise((resolve) => {
            request.onsuccess = () => resolve(request.result);
          });
        const args = await result(
          (await result(indexedDB.open("confirmgate"))).transaction("args").objectStore("args").count(),
        );
        return [
          args,
          /hunter|4242/.test(JSON.stringify([await chrome.storage.session.get(), await chrome.storage.local.get()])),
        ];
      });
    assert.deepEqual(await stored(), [0, false]);
    // What is remembered of the first login is compared with the second.
    const second = await ask("reveal", await logIn("another one"));
    assert.deepEqual(
      second.fields.filter(({ change }) => change).map(({ path, before }) => [path, before]),
      [["body.p", "••••••••"]],
    );
    assert.deepEqual(await stored(), [1, false]);
    await page.goto(shop("/"));
    await until(async () => (await stored())[0] === 0);
    assert.equal(effects().length, 1);
  });

  test("the user sets the policy, exempts a site or a tab, and exports the audit", async (t) => {
    const { page, open, base, panel, shop, other, effects, next } = await start(t);
    const options = await open(`${base}options.html`);
    const save = async (label, text, answer) => {
      await options.getByLabel(label).fill(text);
      await options.getByRole("button", { name: "Save" }).click();
      await options.getByRole("status").getByText(answer).waitFor();
    };
    await options.getByLabel("Policy").and(options.locator(":enabled")).waitFor();
    await until(() => options.getByLabel("Policy").inputValue());
    await save(
      "Policy",
      "tools:\n  fetch:\n    inspect: http\n    endpoint: []",
      /^policy:4:5: .*unknown field `endpoint`/,
    );
    await save("Policy", 'tools:\n  "*": allow\n  Fetch: deny', /^policy:3:3: .*there is only fetch/);
    await assertPresentable(options, "extension-options");
    const waiting = send(page, shop("/waits"));
    await next("/waits");
    await save(
      "Policy",
      `tools: { fetch: { inspect: http, endpoints: [{ method: POST, url: "${shop("/waits")}", lane: read }] } }`,
      "Saved.",
    );
    assert.equal(await waiting, 200);
    await save("Sites that", "other.localhost/path", /is not a site/);
    await save("Sites that", "Other.localhost", "Saved.");
    const free = await open(other("/"));
    assert.equal(await send(free, other("/free")), 200);
    await free.evaluate(submitForm, [other("/free-form")]);
    await free.getByText("POST /free-form").waitFor();
    send(page, other("/guarded")).catch(() => {});
    await next("/guarded");

    await page.bringToFront();
    await panel.evaluate(() => document.querySelector("input").click());
    await until(() =>
      panel.evaluate(async () => (await chrome.runtime.sendMessage({ name: "overview" })).value.exemptTabs.length),
    );
    assert.equal(await send(page, shop("/tab")), 200);
    assert.deepEqual(
      effects().map(({ path }) => path),
      ["/waits", "/free", "/free-form", "/tab"],
    );

    await options.bringToFront();
    const [download] = await Promise.all([
      options.waitForEvent("download"),
      options.getByRole("button", { name: "Export" }).click(),
    ]);
    assert.equal(JSON.parse(readFileSync(await download.path(), "utf8").split("\n")[0]).destination, shop("/waits"));
    await options.getByRole("button", { name: "Verify" }).click();
    await options.getByText(/entries verify/).waitFor();
  });
});
