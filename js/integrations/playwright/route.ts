// Where the relay takes the browser's connections: to their hosts, or to the proxy that the caller named.

import type { TcpNetConnectOpts } from "node:net";
import { GateError } from "../../index.js";
import type { Destination } from "./socks.js";

/** As Playwright takes it. */
export interface ProxySettings {
  server: string;
  bypass?: string | undefined;
}

export interface Route {
  /** What the browser speaks to the relay. */
  scheme: "http" | "socks5";
  proxy: Destination | undefined;
  locate(destination: Destination): TcpNetConnectOpts;
}

const PROXY_PORTS: Record<string, number> = { "http:": 80, "socks5:": 1080 };
const RESOLVER_RULES = "--host-resolver-rules=";
const LOOPBACK = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

const refuse = (message: string) => new GateError("invalid_option", message);
const withoutBrackets = (host: string) => host.replace(/^\[|\]$/g, "");

/** Chromium takes every name under `localhost` for this machine, and not every system's resolver does. */
function locate({ host, port }: Destination): TcpNetConnectOpts {
  if (!/(^|\.)localhost\.?$/i.test(host)) return { host, port };
  return { host, port, autoSelectFamily: true, lookup: (_, __, found) => process.nextTick(found, null, LOOPBACK) };
}

/** Chromium resolves no name that goes to a proxy, so the relay applies its `--host-resolver-rules`. */
function mapped({ host, port }: Destination, rules: string[][]): Destination {
  const matches = (pattern = "") => {
    const expression = pattern
      .replace(/[^\w*?]/g, "\\$&")
      .replaceAll("?", ".")
      .replaceAll("*", ".*");
    return [host, `${host}:${port}`].some((name) => new RegExp(`^${expression}$`, "i").test(name));
  };
  const find = (kind: string) => rules.find(([word, pattern]) => word?.toUpperCase() === kind && matches(pattern));
  const replacement = find("EXCLUDE") ? undefined : find("MAP")?.[2];
  if (!replacement) return { host, port };
  if (/^[~^]NOTFOUND$/.test(replacement)) throw new Error("the rules leave this host without an address");
  const [, newHost = "", newPort = port] = /^(.*?)(?::(\d+))?$/.exec(replacement) ?? [];
  return { host: withoutBrackets(newHost), port: Number(newPort) };
}

export function routeOf(proxy: ProxySettings | undefined, args: readonly string[] = []): Route {
  const rival = args.find((arg) => /^--?(no-)?proxy-/.test(arg))?.split("=")[0];
  if (rival) throw refuse(`${rival} would let the browser go around the launcher; use the option proxy`);
  if (!proxy) {
    const list = args.findLast((arg) => arg.startsWith(RESOLVER_RULES))?.slice(RESOLVER_RULES.length) ?? "";
    const rules = list.split(",").map((rule) => rule.trim().split(/\s+/));
    return { scheme: "socks5", proxy: undefined, locate: (destination) => locate(mapped(destination, rules)) };
  }
  if (proxy.bypass) throw refuse("proxy.bypass would let the browser go around the launcher");
  const address = proxy.server.includes("://") ? proxy.server : `http://${proxy.server}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const usualPort = url && PROXY_PORTS[url.protocol];
  if (!usualPort) throw refuse("proxy.server must be an http:// or socks5:// URL");
  return {
    scheme: url.protocol === "http:" ? "http" : "socks5",
    proxy: { host: withoutBrackets(url.hostname), port: Number(url.port || usualPort) },
    locate,
  };
}
