import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { chromiumPath } from "./needs.mjs";

const axe = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");
let launched;
after(async () => (await launched)?.close());

/** A page in a profile of its own. The test fails if a script throws or the page's policy is violated. */
export async function newPage(test, options, expected) {
  launched ??= chromium.launch({ executablePath: chromiumPath });
  const context = await (await launched).newContext({ viewport: { width: 1180, height: 860 }, ...options });
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  context.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  test.after(async () => {
    await context.close();
    assert.deepEqual(
      faults.filter((fault) => !expected?.test(fault)),
      [],
    );
  });
  return context.newPage();
}

export async function addAuthenticator(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("WebAuthn.enable");
  const options = { protocol: "ctap2", transport: "internal", hasUserVerification: true, isUserVerified: true };
  const { authenticatorId } = await session.send("WebAuthn.addVirtualAuthenticator", { options });
  return (bits) => session.send("WebAuthn.setResponseOverrideBits", { authenticatorId, ...bits });
}

/** Checks the page in both themes. With `CONFIRMGATE_SCREENSHOTS`, it also saves pictures in that folder. */
export async function assertPresentable(page, name) {
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(axe);
    const { violations } = await page.evaluate(() => globalThis.axe.run());
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${name}, ${colorScheme}: ${id} ${html}`)),
      [],
    );
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
    const folder = process.env.CONFIRMGATE_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
  }
}

/** A browser of its own, whose data is in `folder`. */
export async function newProfile(test, folder) {
  const profile = await chromium.launchPersistentContext(folder, { executablePath: chromiumPath });
  test.after(() => profile.close());
  return profile;
}
