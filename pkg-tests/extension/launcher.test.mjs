import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { extensionPath, launchGuarded, proveEnforcement, stageExtension } from "confirmgate/playwright";
import { chromium } from "playwright-core";
import { addAuthenticator, newPage } from "../support/browser.mjs";
import { newHome } from "../support/command.mjs";
import { newFolder } from "../support/gate.mjs";
import { ed25519 } from "../support/keys.mjs";
import { chromiumPath, needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { fetchPolicy, guardedBrowser, plainBrowser, send, start, startSites, submitForm } from "../support/web.mjs";

test("the command prints the extension's folder", () => {
  const { stdout } = newHome().run(["extension", "path"]);
  assert.equal(stdout, `${extensionPath}\n`);
  assert.equal(JSON.parse(readFileSync(join(extensionPath, "manifest.json"))).manifest_version, 3);
});

describe("a browser for an agent", needsChromium, () => {
  test("a page that opens as the browser starts cannot post", async (t) => {
    const { shop, received, effects } = await startSites(t);
    const text = `<script>for (let n = 0; n < 20; n++) try { const r = new XMLHttpRequest(); r.open("POST", "/early", false); r.send() } catch {}; fetch("/over")</script>`;
    const quiet = [
      "--headless",
      "--disable-gpu",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ];
    const loads = () => received.filter(({ path }) => path === "/over").length;
    // A navigation that races the loading of the extension may never start, which shows nothing either way.
    for (let starts = 0; loads() < 2 && starts < 4; starts++) {
      const profile = newFolder();
      const staged = await stageExtension({ profile });
      t.after(staged.close);
      const browser = spawn(
        chromiumPath,
        [
          ...quiet,
          ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
          `--user-data-dir=${profile}`,
          ...staged.args,
          shop("/", { text }),
        ],
        { stdio: "ignore" },
      );
      const exited = once(browser, "exit");
      const before = loads();
      for (let looks = 0; loads() === before && looks < 60; looks++) await sleep(100);
      browser.kill();
      const force = setTimeout(() => browser.kill("SIGKILL"), 3000);
      await exited.finally(() => clearTimeout(force));
    }
    assert.equal(effects().length, 0);
    if (loads() === 0) t.skip("the page never loaded, so nothing was shown");
  });

  test("with named approvers the browser cannot approve, and a key outside it can", async (t) => {
    const { key, sign } = ed25519();
    const { page, shop, effects, next, ask, approvals } = await start(t, () => ({
      policy: { approvers: { lee: key } },
    }));
    const result = send(page, shop("/pay"), { method: "POST", body: "a=1", headers: { $bytes: "!" } });
    assert.equal((await approvals.request((await next()).id)).args.headers.$bytes, "!");
    await assert.rejects(ask("approve", await next()), { code: "signature_required" });
    await assert.rejects(ask("save", { policy: {}, exemptSites: ["shop.localhost"] }), /fixed the settings/);
    await assert.rejects(ask("exemptTab", { tabId: 1, isExempt: true }), /fixed the settings/);
    const [{ id, digest }] = (await approvals.queue()).requests;
    await assert.rejects(approvals.approve(id, { by: "lee", digest, sign: ed25519().sign }), { code: "bad_signature" });
    assert.deepEqual(effects(), []);
    await approvals.approve(id, { by: "lee", digest, sign });
    assert.equal(await result, 200);
  });

  test("a passkey in the inbox approves a form in the agent's browser", async (t) => {
    const [{ shop }, inbox, lines] = [await startSites(t), await newPage(t), []];
    await addAuthenticator(inbox);
    const printed = (pattern) => until(() => lines.map((line) => pattern.exec(line)?.[1]).findLast(Boolean));
    const serving = (lee, port) => ({
      policy: { approvers: { lee } },
      inbox: { port, as: ["lee"], log: (line) => lines.push(line) },
    });
    const enrolling = await stageExtension(serving(ed25519().key, 0));
    const { port } = new URL(await printed(/is at (\S+)/));
    enrolling.close();
    const first = await guardedBrowser(t, serving(ed25519().key, Number(port)));
    await inbox.goto(await printed(/as lee: (\S+)/));
    await inbox.getByRole("link", { name: "Passkeys" }).click();
    await inbox.getByRole("button").click();
    const key = await printed(/NAME (passkey:\S+)/);
    await first.context.close();

    const { open } = await guardedBrowser(t, serving(key, Number(port)));
    const page = await open(shop("/"));
    await page.evaluate(submitForm, [shop("/order")]);
    await inbox.goto(await printed(/as lee: (\S+)/));
    await inbox.getByRole("link", { name: /order/ }).click();
    await inbox.getByRole("button", { name: /^Sign and approve/ }).click();
    await page.getByText("POST /order").waitFor();
  });

  test("the launcher hands over no browser that can post, and no inbox that the browser could go around", async (t) => {
    const { context } = await plainBrowser(t);
    await assert.rejects(proveEnforcement(await context.newPage()), { code: "not_enforced" });
    const without = {
      launchPersistentContext: (profile, options) =>
        chromium.launchPersistentContext(profile, { ...options, args: [] }),
    };
    await assert.rejects(launchGuarded(without, { executablePath: chromiumPath }), /a page could post/);
    await assert.rejects(stageExtension({ inbox: {} }), /must name approvers/);
    await assert.rejects(stageExtension(fetchPolicy({ webSockets: ["ws://a"] })), /webSockets/);
  });
});
