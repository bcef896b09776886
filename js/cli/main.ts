import { fileURLToPath } from "node:url";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { escapeHidden } from "../ui/element/text.js";
import { addAuditCommands } from "./audit.js";
import { USAGE_ERROR } from "./context.js";
import { demo } from "./demo.js";
import { storeFile, withoutPasswords } from "./home/place.js";
import { addHookCommand } from "./hook.js";
import { interactiveDemo } from "./interactive.js";
import { addKeyCommands } from "./keys.js";
import { addMcpCommand } from "./mcp.js";
import { addPolicyCommands } from "./policy.js";
import { addRequestCommands } from "./requests.js";
import { addServeCommand } from "./serve.js";

const program = new Command("confirmgate")
  .description(manifest.description)
  .version(manifest.version)
  .option("--policy <file>", "a policy in YAML or JSON (default: policy.yaml in the home)")
  .option(
    "--store <store>",
    "an application's SQLite file, or its postgres://, redis:// or redis+cluster:// URL (default: CONFIRMGATE_STORE, or the home's)",
    // Checked at once, since the rest of an unquoted connection string would be quoted in another error.
    (place) => {
      storeFile(place);
      return place;
    },
  )
  .option("--secret-file <file>", "the store's secrets, one to a line (default: CONFIRMGATE_SECRET, or the home's key)")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({
    outputError: (text, write) => write(withoutPasswords(text).split("\n").map(escapeHidden).join("\n")),
  })
  .addHelpText(
    "after",
    "\nThe home is CONFIRMGATE_HOME, or the system's folder for state. Exit codes: 0 done, 1 failed, 2 misused.",
  )
  .exitOverride();

addPolicyCommands(program);
addRequestCommands(program);
addServeCommand(program);
addMcpCommand(program);
addHookCommand(program);
addKeyCommands(program);
addAuditCommands(program);
program
  .command("extension")
  .description("the browser extension")
  .command("path")
  .description("print the folder to load as an unpacked extension")
  .action(() => console.log(fileURLToPath(new URL("extension", import.meta.url))));
program
  .command("demo")
  .description("run a scripted agent against a server on this machine, and check what arrives")
  .option("--interactive", "be the approver yourself")
  .action(async ({ interactive }) => {
    if (interactive) await interactiveDemo(console.log);
    else if (!(await demo(console.log))) process.exitCode = 1;
  });

// A reader such as `head` has all that it wants.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") console.error(`confirmgate: ${error.message}`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && USAGE_ERROR;
  else {
    console.error(`confirmgate: ${escapeHidden((error as Error).message)}`);
    process.exitCode = 1;
  }
}
