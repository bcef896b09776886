#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { demo } from "./demo.js";

const program = new Command("confirmgate").description(manifest.description).version(manifest.version);

program
  .command("demo")
  .description("run a scripted agent against a server on this machine, and check what arrives")
  .action(async () => {
    process.exitCode = (await demo(console.log)) ? 0 : 1;
  });

try {
  await program.parseAsync();
} catch (error) {
  program.error(`confirmgate: ${(error as Error).message}`);
}
