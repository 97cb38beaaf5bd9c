import type { Dispatcher, Response as ProxiedResponse } from "undici";
import { UsageError } from "../domain/errors.ts";
import { isLoopback } from "../domain/network.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

type Init = Pick<RequestInit, "method" | "redirect" | "signal"> & {
  headers: Record<string, string>;
  body?: string | ArrayBuffer;
};

interface Route {
  fetch(url: string, init: Init): Promise<Response | ProxiedResponse>;
  /** The variable that names the proxy, if one is used. */
  variable?: string;
}

/** Each holds open connections, so it is shared by all requests through the same proxy. */
const agents = new Map<string, Dispatcher>();

/** Chooses between a proxy and a direct connection. Node's own fetch ignores proxies, so undici is loaded for one. */
export async function routeTo(url: string, env: Environment): Promise<Route> {
  const chosen = proxyFor(url, env);
  if (!chosen) return { fetch };
  const { variable, proxy } = chosen;
  const undici = await import("undici");
  try {
    // Plain HTTP is not tunnelled, since many proxies allow CONNECT to port 443 only.
    const options = { httpProxy: proxy, httpsProxy: proxy, noProxy: "", proxyTunnel: false };
    const dispatcher = agents.get(proxy) ?? new undici.EnvHttpProxyAgent(options);
    agents.set(proxy, dispatcher);
    return { variable, fetch: (address, init) => undici.fetch(address, { ...init, dispatcher }) };
  } catch {
    // The value is not quoted, since it may hold a password.
    throw new UsageError(
      `${variable} is not the address of a proxy. Write it as http://HOST:PORT, with any password percent-encoded.`,
    );
  }
}

/**
 * Variables that make git and Git LFS reach `url` as our own requests do. Left alone, git ignores HTTP_PROXY in upper
 * case and a port in NO_PROXY, and LFS prefers the upper case.
 */
export function proxyVariablesFor(url: string, env: Environment): Record<string, string> {
  const { http, https, noProxy: listed } = proxySettings(env);
  if (http === undefined && https === undefined) return {};
  const direct = proxyFor(url, env) || listed === "*" ? undefined : new URL(url).hostname.replace(/^\[|\]$/g, "");
  const values = { http_proxy: http, https_proxy: https, no_proxy: [listed, direct].filter(Boolean).join(",") };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value ? [name, name.toUpperCase()].map((each) => [each, value]) : [],
    ),
  );
}

export function proxySettings(env: Environment): Record<"http" | "https" | "noProxy", string | undefined> {
  const [http, https, noProxy] = ["http_proxy", "https_proxy", "no_proxy"].map((name) => settingOf(name, env)?.value);
  return { http, https, noProxy };
}

/** As with git, each scheme has its own variable. */
function proxyFor(url: string, env: Environment): { variable: string; proxy: string } | undefined {
  const setting = settingOf(/^https:/i.test(url) ? "https_proxy" : "http_proxy", env);
  if (!setting || isExempt(url, settingOf("no_proxy", env)?.value ?? "")) return undefined;
  const { variable, value } = setting;
  const proxy = value.includes("://") ? value.replace(/^socks5h:/, "socks5:") : `http://${value}`;
  // A proxy on another machine cannot reach this one's loopback, whatever NO_PROXY says.
  return isLocal(url) && URL.canParse(proxy) && !isLocal(proxy) ? undefined : { variable, proxy };
}

/** Lower case wins. */
function settingOf(name: string, env: Environment): { variable: string; value: string } | undefined {
  return [name, name.toUpperCase()]
    .map((variable) => ({ variable, value: env[variable]?.trim() ?? "" }))
    .find(({ value }) => value !== "");
}

/** An entry is `*`, or a host with an optional port. A host covers its subdomains. */
function isExempt(url: string, noProxy: string): boolean {
  if (!URL.canParse(url)) return false;
  const { hostname, port, protocol } = new URL(url);
  const hosts = [
    hostname,
    hostname.replace(/^\[|\]$/g, ""),
    `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`,
  ];
  return noProxy
    .toLowerCase()
    .split(/[,\s]+/)
    .map((entry) => entry.replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || (entry !== "" && hosts.some((host) => `.${host}`.endsWith(`.${entry}`))));
}

function isLocal(url: string): boolean {
  return URL.canParse(url) && isLoopback(new URL(url).hostname);
}
