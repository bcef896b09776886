import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needsChromium } from "../support/needs.mjs";
import { until } from "../support/until.mjs";
import { start, state, submitForm } from "../support/web.mjs";

describe("a held form", needsChromium, () => {
  test("has its password masked, in any frame and encoding", async (t) => {
    const { page, shop, ask, next, effects } = await start(t);
    const login = (target) => `<form method=post action=/login target=${target}><input type=password name=f><button>`;
    const inner = shop("/inner", { text: login("_top") });
    for (const query of [
      { text: `<iframe src="${inner}"></iframe>` },
      { text: `<iframe srcdoc="${login("_self")}"></iframe>` },
      { text: login("_self"), "content-type": "text/html; charset=windows-1252" },
    ]) {
      await page.goto(shop("/top", query));
      const frame = page.frames().at(-1);
      await frame.fill("input", "héllo&2 secret");
      await frame.click("button", { noWaitAfter: true });
      const request = await next();
      assert.doesNotMatch(JSON.stringify(await ask("review", request)), /llo/, query.text);
      const sent = effects().length;
      await ask("approve", request);
      await until(() => effects().length > sent);
      await until(() => page.frames().some((one) => one.url() === shop("/login")));
    }
    assert.equal(effects()[0].headers.referer, inner);
  });

  test("is not sent once its tab has closed or left", async (t) => {
    const { open, shop, ask, next, effects, pending } = await start(t);
    for (const leave of [(page) => page.close(), (page) => page.goto(shop("/elsewhere"))]) {
      const page = await open(shop("/"));
      await page.evaluate(submitForm, [shop("/pay")]);
      await state(page, "waiting");
      const request = await next();
      await leave(page);
      await until(async () => !(await ask("overview")).repeats[request.id]);
      await ask("approve", request);
      await until(async () => (await ask("audit", { text: `${request.id} expired` })).entries.length > 0);
    }
    assert.deepEqual([effects(), await pending()], [[], []]);
  });

  test("is the same action whatever its boundary, and is sent though its redirect leads to an app", async (t) => {
    const { page, shop, approve, next, ask } = await start(t);
    const action = shop("/upload", { status: 303, location: "app://done" });
    const upload = () => page.evaluate(submitForm, [action, { enctype: "multipart/form-data", file: [1, 2] }]);
    await upload();
    await approve();
    await state(page, "sent");
    await page.getByText("Its reply cannot be shown").waitFor();
    await page.goto(shop("/"));
    await upload();
    assert.equal((await ask("review", await next())).warnings[0].kind, "already_ran");
  });
});
