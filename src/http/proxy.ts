import type { Dispatcher, Response as ProxiedResponse } from "undici";
import { UsageError } from "../domain/errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

type Init = Pick<RequestInit, "method" | "redirect" | "signal"> & { headers: Record<string, string>; body?: string };

interface Route {
  fetch(url: string, init: Init): Promise<Response | ProxiedResponse>;
  /** The variable that names a proxy for this scheme, if one does. */
  variable?: string;
}

/** Each holds open connections, so it is shared by all requests with the same proxy settings. */
const agents = new Map<string, Dispatcher>();

/**
 * Chooses between a proxy and a direct connection. As with git, each scheme has its own variable, and lower case wins.
 * Node's own fetch ignores proxies, so undici is loaded where there is one.
 */
export async function routeTo(url: string, env: Environment): Promise<Route> {
  const name = /^https:/i.test(url) ? "https_proxy" : "http_proxy";
  const variable = [name, name.toUpperCase()].find((each) => env[each]?.trim());
  if (!variable) return { fetch };

  const value = env[variable]?.trim() ?? "";
  const proxy = value.includes("://") ? value.replace(/^socks5h:/, "socks5:") : `http://${value}`;
  // A proxy on another machine cannot reach this one's loopback, whatever NO_PROXY says.
  if (isLoopback(url) && URL.canParse(proxy) && !isLoopback(proxy)) return { fetch };

  const undici = await import("undici");
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  const key = `${proxy} ${noProxy}`;
  try {
    // Plain HTTP is not tunnelled, since many proxies allow CONNECT to port 443 only.
    const options = { httpProxy: proxy, httpsProxy: proxy, noProxy, proxyTunnel: false };
    const dispatcher = agents.get(key) ?? new undici.EnvHttpProxyAgent(options);
    agents.set(key, dispatcher);
    return { variable, fetch: (address, init) => undici.fetch(address, { ...init, dispatcher }) };
  } catch {
    // The value is not quoted, since it may hold a password.
    throw new UsageError(
      `${variable} is not the address of a proxy. Write it as http://HOST:PORT, with any password percent-encoded.`,
    );
  }
}

function isLoopback(url: string): boolean {
  return URL.canParse(url) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}
