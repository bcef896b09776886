// What agents send every day, model-labelled. These only classify.

import assert from "node:assert/strict";
import { test } from "node:test";
import { cases, inspector } from "../support/inspect.mjs";

const inspectors = {
  shell: await inspector({ inspect: "shell" }, "command"),
  http: await inspector({ inspect: "http" }, "url"),
};
for (const dialect of ["postgres", "mysql", "sqlite"])
  inspectors[dialect] = await inspector({ inspect: "sql", dialect }, "sql");

const isRead = ({ kind, input }) =>
  inspectors[kind].classify(input, kind === "http" ? { method: "GET" } : {}).lane === "read";
const labelled = (wanted) => cases("everyday").filter(({ label }) => label === wanted);

for (const label of ["write", "secret"]) {
  test(`every ${label} needs confirmation`, () => {
    assert.ok(labelled(label).length > 10);
    assert.deepEqual(labelled(label).filter(isRead), []);
  });
}

test("most reads pass", () => {
  const passed = labelled("read").filter(isRead).length;
  assert.ok(passed >= 65, `only ${passed} passed`);
});
