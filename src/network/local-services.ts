import { connect, createServer, isIP, type Server, type TcpNetConnectOpts } from "node:net";
import { pipeline } from "node:stream";
import { type Address, addressesOf, FIRST_OPEN_PORT, isLoopback, parseAddress } from "../domain/network.ts";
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
  // A server on `localhost` may listen on 127.0.0.1 or on ::1 alone, and an entry for either allows both.
  const ips = [...new Set(addressesOf([service.host]).map(ipOf))].map((address) => ({
    address,
    family: isIP(address),
  }));
  const target: TcpNetConnectOpts = {
    ...{ host: "localhost", port: service.port, allowHalfOpen: true },
    lookup: (_name, _options, done) => process.nextTick(done, null, ips),
    autoSelectFamily: true,
    // Loopback refuses at once. With Node's 250 ms, a busy machine would give up on the right address.
    autoSelectFamilyAttemptTimeout: 60_000,
  };
  return createServer({ allowHalfOpen: true }, (client) => {
    // Either side's error ends both, which is how the client learns of it.
    pipeline(client, connect(target), client, () => {});
  });
}

/** The TCP ports that this machine listens on. Empty where there is no `/proc`. */
export function listeningPorts(): number[] {
  const table = ["tcp", "tcp6"].map((name) => readIfPresent(`/proc/net/${name}`) ?? "").join("");
  const rows = table.matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A /gm);
  return [...new Set([...rows].map(([, port = ""]) => Number.parseInt(port, 16)))];
}
