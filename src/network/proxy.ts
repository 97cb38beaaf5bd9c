import type { Server } from "node:http";
import { isIPv6, type Socket } from "node:net";
// The package's own entry point is one sandbox for a whole process, and we need a list for each run. So its proxy is
// used by itself. These files are not its public interface, which is why its version is pinned.
import { matchesDomainPatternWithPort } from "@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js";
import { createHttpProxyServer } from "@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js";
import {
  canonicalizeHost,
  isValidHost,
  resolveParentProxy,
  stripBrackets,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import {
  createResolvedAddressGuard,
  isResolvedAddressDenied,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js";
import { type Address, addressesOf, entryFor, formatAddress } from "../domain/network.ts";
import { proxySettings } from "../http/proxy.ts";
import type { Environment } from "../process/environment.ts";

/** Whether these entries allow a connection. */
export function isAllowed(entries: readonly string[], address: Required<Address>): boolean {
  return matches(patternsOf(entries), address);
}

/** An HTTP proxy to these entries alone. It passes TLS on unread, and goes through the proxy that `env` names, if any. */
export function createProxy(entries: readonly string[], env: Environment, onRefused: (entry: string) => void): Server {
  const patterns = patternsOf(entries);
  // Whoever controls a listed name could point it at this machine, or at a cloud's metadata service.
  const guard = createResolvedAddressGuard({ allowedDomains: patterns });
  const { http = "", https = "", noProxy = "" } = proxySettings(env);
  const server = createHttpProxyServer({
    parentProxy: resolveParentProxy({ http, https, noProxy }),
    lookupFor: (port) => (name, options, done) =>
      guard.lookupFor(port)(name, options, (error, ...found) => {
        // The name is listed already, so it is the address that the list lacks.
        const [ip] = isResolvedAddressDenied(error) ? error.addresses : [];
        if (ip !== undefined) onRefused(entryFor(addressOf(ip, port)));
        done(error, ...found);
      }),
    filter(port: number, spelled: string): boolean {
      const name = isValidHost(spelled) ? canonicalizeHost(spelled) : undefined;
      if (name === undefined) return false;
      const address = addressOf(name, port);
      if (matches(patterns, address)) return true;
      onRefused(entryFor(address));
      return false;
    },
  });
  // The library drops a tunnel once the host's side has closed, with whatever a slow client has yet to read.
  // Half open, that side closes only after the client's.
  return server.prependListener("connect", (_request, client) =>
    client.once("pipe", (host: Socket) => {
      host.allowHalfOpen = true;
    }),
  );
}

function addressOf(name: string, port: number): Required<Address> {
  return { host: isIPv6(name) ? `[${name}]` : name, port };
}

function matches(patterns: readonly string[], { host, port }: Required<Address>): boolean {
  const name = canonicalizeHost(stripBrackets(host));
  return name !== undefined && patterns.some((each) => matchesDomainPatternWithPort(name, port, each));
}

function patternsOf(entries: readonly string[]): string[] {
  return addressesOf(entries).map(formatAddress);
}
