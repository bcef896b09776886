#!/usr/bin/env node
// A hook runs for every tool call, so it does not wait for the rest of the command line to load.

import { parseArgs } from "node:util";
import { block, runHook } from "../integrations/hook/process.js";
import { DEFAULT_WAIT_SECONDS, waitSeconds } from "../integrations/wait-timeout.js";

const [command, ...args] = process.argv.slice(2);

function startHook(): void {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { wait: text, policy: text, store: text, "secret-file": text },
  });
  if (positionals.length > 1) throw new Error("it takes one host");
  const { wait, policy, store, "secret-file": secretFile } = values;
  runHook(positionals[0] ?? "", {
    policy,
    store,
    secretFile,
    wait: wait === undefined ? DEFAULT_WAIT_SECONDS : waitSeconds(wait),
  });
}

if (command !== "hook" || args.some((arg) => /^(-h|--help|--print|--install)$/.test(arg))) import("./main.js");
else {
  try {
    startHook();
  } catch (error) {
    block(error);
  }
}
