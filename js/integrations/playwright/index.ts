// Launches Chromium with the extension. It names no type of Playwright's, so any version and `playwright-core` will do.

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gateOwning } from "../../cli/home/owning.js";
import { EXTENSION_TOOLS } from "../../extension/tools.js";
import type { Fixed } from "../../extension/worker/settings.js";
import { GateError, memoryStore, type Policy } from "../../index.js";
import { escapeHidden } from "../../ui/element/text.js";
import type { InboxGate } from "../../ui/inbox/routes.js";
import { type ServeOptions, serveInbox } from "../../ui/inbox/server.js";
import { type Page, proveEnforcement } from "./canary.js";
import { gateBehind, openLink } from "./link.js";
import { openNetwork } from "./network.js";
import { type ProxySettings, routeOf } from "./route.js";

export { proveEnforcement };

/** The folder of the unpacked extension. */
export const extensionPath: string = fileURLToPath(new URL("extension", import.meta.url));

export interface GuardOptions {
  /** It is fixed for this browser. Without one, the options page can set it. */
  policy?: Policy | undefined;
  /** Serves the inbox for this browser's requests. The policy must name approvers. */
  inbox?: (ServeOptions & { log?: ((line: string) => void) | undefined }) | undefined;
  /** The folder that keeps cookies and the audit. Default: a new one, which is removed on closing. */
  profile?: string | undefined;
  /** An HTTP or SOCKS5 proxy for all of the browser's traffic. */
  proxy?: ProxySettings | undefined;
}

export interface Staged {
  /** To start Chromium with. */
  args: string[];
  /** The extension's requests, where the policy names approvers. */
  approvals: InboxGate | undefined;
  /** Resolves once the extension is in force in the browser that was started with `args`. */
  ready(): Promise<void>;
  close(): void;
}

function copyExtension(folder: string, fixed: Fixed): void {
  cpSync(extensionPath, folder, { recursive: true });
  writeFileSync(join(folder, "fixed.json"), JSON.stringify(fixed));
  const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  manifest.permissions.push("proxy");
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
}

/**
 * Prepares the extension for one start of Chromium by any driver.
 *
 * @example
 * const staged = await stageExtension({ policy });
 * const browser = await puppeteer.launch({ args: staged.args, enableExtensions: true });
 * await staged.ready();
 * await proveEnforcement(await browser.newPage());
 */
export function stageExtension(options: GuardOptions = {}): Promise<Staged> {
  return stage(options, []);
}

/** `args`: the caller's own for Chromium. */
async function stage({ policy, inbox, profile, proxy }: GuardOptions, args: readonly string[]): Promise<Staged> {
  const route = routeOf(proxy, args);
  if (policy) await gateOwning({ policy, store: memoryStore() }, EXTENSION_TOOLS);
  const hasApprovers = Object.keys(policy?.approvers ?? {}).length > 0;
  if (inbox && !hasApprovers)
    throw new GateError(
      "invalid_option",
      "with an inbox the policy must name approvers, or the browser could approve for itself",
    );
  // An unpacked extension's id follows from its path, and its storage from its id.
  const folder = profile ? resolve(profile, "confirmgate-extension") : mkdtempSync(join(tmpdir(), "confirmgate-"));
  const link = await openLink();
  const network = await openNetwork(link, route);
  const approvals = hasApprovers ? gateBehind(link) : undefined;
  let stopInbox: (() => void) | undefined;
  function close(): void {
    network.close();
    link.close();
    stopInbox?.();
    if (!profile) rmSync(folder, { recursive: true, force: true });
  }
  try {
    copyExtension(folder, { policy, link: link.url });
    if (approvals && inbox)
      stopInbox = await serveInbox(approvals, inbox, inbox.log ?? ((line) => console.error(escapeHidden(line))));
    return {
      args: [`--disable-extensions-except=${folder}`, `--load-extension=${folder}`, ...network.args],
      approvals,
      ready: network.confirm,
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

interface Context {
  newPage(): Promise<Page>;
  close(): Promise<void>;
  on(event: "close", listener: () => void): unknown;
}

/**
 * Gives the context only once a canary has shown that it cannot post. Other options go to `launchPersistentContext`.
 *
 * @example
 * const { context, approvals } = await launchGuarded(chromium, { policy });
 */
export async function launchGuarded<
  Options extends { args?: string[]; executablePath?: string },
  Launched extends Context,
>(
  chromium: { launchPersistentContext(profile: string, options?: Options): Promise<Launched> },
  options?: GuardOptions & Options,
): Promise<{ context: Launched; approvals: Staged["approvals"] }> {
  const { policy, inbox, profile, ...launch } = options ?? ({} as GuardOptions & Options);
  const staged = await stage({ policy, inbox, profile, proxy: launch.proxy }, launch.args ?? []);
  let context: Launched | undefined;
  try {
    // Playwright's default for headless runs is a shell that loads no extensions.
    const all = {
      ...(!launch.executablePath && { channel: "chromium" }),
      ...launch,
      args: [...(launch.args ?? []), ...staged.args],
    };
    context = await chromium.launchPersistentContext(profile ?? "", all as unknown as Options);
    await proveEnforcement(await context.newPage());
    await staged.ready();
    context.on("close", staged.close);
    return { context, approvals: staged.approvals };
  } catch (error) {
    await context?.close();
    staged.close();
    throw error;
  }
}
