// Every stored format has a frozen store in `fixtures/`, which every later version must open whole.
// To add one for a new format, list it here and run this file with CONFIRMGATE_FREEZE=1. It never overwrites.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createGate } from "confirmgate";
import { newPage } from "../support/browser.mjs";
import { DUMPS } from "../support/dumps.mjs";
import { answersOf, contentsOf, NOW, policyWith, populate, secret } from "../support/frozen.mjs";
import { all } from "../support/gate.mjs";
import { ed25519 } from "../support/keys.mjs";
import { needsChromium } from "../support/needs.mjs";
import { startSite } from "../support/site.mjs";
import { onServers, openStore } from "../support/stores.mjs";

const FIXTURES = {
  SQLite: ["sqlite-2", "sqlite-3"],
  PostgreSQL: ["postgres-1", "postgres-2"],
  Redis: ["redis-1", "redis-2"],
  IndexedDB: ["indexeddb-1", "indexeddb-2"],
};
const ANSWERS = [
  "done",
  "already_used done",
  "already_used unknown",
  "already_used done",
  "pending",
  "rejected",
  "pending lee",
  true,
];

async function fixture(name, freeze) {
  const file = join(import.meta.dirname, "fixtures", `${name}.json`);
  if (process.env.CONFIRMGATE_FREEZE && !existsSync(file)) {
    const lee = ed25519();
    const approvers = { lee: lee.key, kim: ed25519().key };
    writeFileSync(file, `${JSON.stringify({ approvers, ...(await freeze(approvers, lee.sign)) }, null, 1)}\n`);
    assert.fail("it is now frozen; run this again");
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

onServers(Object.keys(DUMPS), (server, kind) => {
  for (const name of FIXTURES[kind]) {
    test(`${name} opens whole`, async (t) => {
      const url = await server.newUrl();
      async function open(approvers, url) {
        const store = await openStore(url);
        t.after(() => store.close());
        return createGate({ policy: policyWith(approvers), store, secret, clock: () => NOW });
      }
      const { approvers, tokens, contents, dump } = await fixture(name, async (approvers, sign) => ({
        ...(await populate(await open(approvers, url), sign)),
        dump: await DUMPS[kind].dump(server, url),
      }));
      const gate = await open(approvers, await DUMPS[kind].restore(server, url, dump));
      assert.deepEqual(await contentsOf(gate), contents);
      assert.deepEqual(
        await all(gate.pending({ scope: "b" })),
        contents.pending.filter(({ scope }) => scope === "b"),
      );
      // A restored Redis cannot tell whether an approval was spent after the copy was made.
      assert.deepEqual(
        await answersOf(gate, tokens),
        kind === "Redis" ? ANSWERS.with(0, "already_used unknown") : ANSWERS,
      );
    });
  }
});

for (const name of FIXTURES.IndexedDB) {
  test(`${name} opens whole`, needsChromium, async (t) => {
    const page = await newPage(t);
    await page.goto((await startSite(t, join(import.meta.dirname, "../support/frozen-tab.mjs"))).url);
    const frozen = await fixture(name, async (approvers, sign) => {
      await page.exposeFunction("sign", async (message) => [...(await sign(Buffer.from(message)))]);
      return page.evaluate((approvers) => globalThis.freeze(approvers), approvers);
    });
    assert.deepEqual(await page.evaluate((frozen) => globalThis.thaw(frozen), frozen), [frozen.contents, ANSWERS]);
  });
}
