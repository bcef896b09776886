import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { needsWiki } from "../support/needs.mjs";
import { guardedBrowser } from "../support/web.mjs";
import { startWiki } from "../support/wiki.mjs";

test("DokuWiki: log in, preview, edit and upload", needsWiki, async (t) => {
  const { url, data } = await startWiki(t, "correct horse");
  const { open, ask, pending, next } = await guardedBrowser(t);
  const page = await open(`${url}/doku.php?do=login`);
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));

  /** Approves every request until `done` settles, and gives their reviews. */
  async function approving(done) {
    const [reviews, state] = [[], { isOver: false }];
    const over = done.finally(() => Object.assign(state, { isOver: true }));
    while (!state.isOver) {
      for (const request of await pending()) {
        reviews.push(await ask("review", request));
        await ask("approve", request);
      }
    }
    await over;
    return reviews;
  }

  await page.fill("[name=u]", "ana");
  await page.fill("[name=p]", "correct horse");
  await page.getByRole("button", { name: "Log In" }).click();
  const [login] = await approving(page.getByText("Logged in as").waitFor());
  assert.doesNotMatch(JSON.stringify(login), /horse/);

  await page.goto(`${url}/doku.php?id=notes&do=edit`);
  await page.fill("#wiki__text", "====== Héllo ======\nSecond line");
  await page.click("#edbtn__preview");
  await approving(page.getByRole("heading", { name: "Héllo" }).waitFor());
  await page.click("#edbtn__save");
  await next("do=edit");
  assert.equal(existsSync(join(data, "pages/notes.txt")), false);
  await approving(page.waitForURL(/id=notes(#.*)?$/));
  assert.equal(readFileSync(join(data, "pages/notes.txt"), "utf8"), "====== Héllo ======\nSecond line");

  const buffer = Buffer.concat([Buffer.from("%PDF-1.4\n"), randomBytes(300_000)]);
  await page.goto(`${url}/doku.php?id=notes&do=media&tab_files=upload`);
  await page.setInputFiles("input[type=file]", { name: "scan.pdf", mimeType: "application/pdf", buffer });
  await page.click("#mediamanager__upload_button");
  await next("qqfile=scan.pdf");
  assert.equal(existsSync(join(data, "media/scan.pdf")), false);
  await approving(page.locator(".qq-upload-success").waitFor());
  assert.deepEqual(readFileSync(join(data, "media/scan.pdf")), buffer);
  assert.deepEqual(faults, []);
});
