import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openHome } from "confirmgate/home";
import { newFolder, setUp } from "./gate.mjs";
import { until } from "./until.mjs";

export const cli = fileURLToPath(new URL("bin.cjs", import.meta.resolve("confirmgate")));

/** A home of its own, with the command and an agent that share it. */
export function newHome(policy) {
  const [cwd, home] = [newFolder(), join(newFolder(), "home")];
  const env = { PATH: process.env.PATH, CONFIRMGATE_HOME: home };
  const run = (args, options = {}) =>
    spawnSync(process.execPath, [cli, ...args], { cwd, encoding: "utf8", ...options, env: { ...env, ...options.env } });
  const setPolicy = (policy) => writeFileSync(join(home, "policy.yaml"), JSON.stringify(policy));
  if (policy) {
    run(["init"]);
    setPolicy(policy);
  }
  async function agent(options) {
    process.env.CONFIRMGATE_HOME = home;
    return setUp({ ...(await openHome()), clock: Date.now, ...options });
  }
  async function serve(test, ...args) {
    const server = spawn(process.execPath, [cli, "serve", "--port", "0", ...args], { cwd, env });
    let printed = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (data) => (printed += data));
    const exited = once(server, "exit");
    test.after(() => server.kill() && exited);
    const link = (name) =>
      until(
        () => [...printed.matchAll(RegExp(`as ${name}: (\\S+)\n`, "g"))].at(-1)?.[1],
        () => printed,
      );
    const url = await until(
      () => /is at (\S+)\n/.exec(printed)?.[1],
      () => printed,
    );
    return { url, link, printed: () => printed };
  }
  return { cwd, home, env, run, agent, serve, setPolicy };
}
