import { connect, createServer, type Server } from "node:net";
import { pipeline } from "node:stream";
import { type Address, FIRST_OPEN_PORT, isLoopback, parseAddress } from "../domain/network.ts";
import { readIfPresent } from "../process/paths.ts";

// On Linux a sandbox has a loopback of its own. A service on the machine's loopback is forwarded into it, port by port.

/** The services that the entries list, once each. An entry with no port stands for all that listen just now. */
export function localServices(entries: readonly string[]): Required<Address>[] {
  const services = entries
    .flatMap((entry) => parseAddress(entry) ?? [])
    .filter(({ host }) => isLoopback(host))
    .flatMap(({ host, port }) => (port === undefined ? listeningPorts() : [port]).map((each) => ({ host, port: each })))
    .filter(({ port }) => port >= FIRST_OPEN_PORT);
  return [...new Map(services.map((service) => [`${ipOf(service)} ${service.port}`, service])).values()];
}

export function ipOf({ host }: Address): string {
  return host === "localhost" ? "127.0.0.1" : host.replace(/[[\]]/g, "");
}

/** Passes each connection on to the service, byte for byte. */
export function createForwarder(service: Required<Address>): Server {
  const host = service.host === "localhost" ? service.host : ipOf(service);
  return createServer({ allowHalfOpen: true }, (client) => {
    // Either side's error ends both, which is how the client learns of it.
    pipeline(client, connect({ host, port: service.port, allowHalfOpen: true }), client, () => {});
  });
}

/** The TCP ports that this machine listens on. Empty where there is no `/proc`. */
export function listeningPorts(): number[] {
  const table = ["tcp", "tcp6"].map((name) => readIfPresent(`/proc/net/${name}`) ?? "").join("");
  const rows = table.matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A /gm);
  return [...new Set([...rows].map(([, port = ""]) => Number.parseInt(port, 16)))];
}
