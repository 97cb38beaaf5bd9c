import { oneLine } from "./text/format.ts";

// The entries of `network.allow`, and what is said when a host is not among them.

/** Where each package manager downloads from. Hosts on which anyone can publish a site or a bucket are left out. */
export const HOST_SETS = {
  npm: ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org"],
  pypi: ["pypi.org", "files.pythonhosted.org"],
  cargo: ["crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"],
  go: ["proxy.golang.org", "sum.golang.org"],
  maven: [
    ...["repo.maven.apache.org", "repo1.maven.org"],
    ...["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org"],
  ],
  rubygems: ["rubygems.org", "index.rubygems.org"],
} as const;
export type HostSet = keyof typeof HOST_SETS;

const SETS: ReadonlyMap<string, readonly string[]> = new Map(Object.entries(HOST_SETS));
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
/** A program with no privileges cannot listen below this port, as the sandbox must for a local service. */
export const FIRST_OPEN_PORT = 1024;

/** For one run. A program could otherwise fill the journal with names that it makes up. */
export const MAX_REFUSALS = 10;

export interface Address {
  /** As in a URL: in lower case, with an IPv6 address in brackets. */
  host: string;
  /** Unset, any. */
  port?: number;
}

const ENTRY = /^(?:https?:\/\/)?(\*\.)?([\p{L}\p{N}_.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?$/iu;

/** Reads `host`, `host:port` and `*.domain`, also when pasted as a URL with no path. */
export function parseAddress(text: string): Address | undefined {
  const [, wildcard = "", name = "", digits] = ENTRY.exec(text.trim()) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  // To a URL, a bare number is an IP address. People mean a port.
  if (/^\d*$/.test(name) || !URL.canParse(`http://${name}:${port ?? 80}`) || port === 0) return undefined;
  const host = new URL(`http://${name}`).hostname.replace(/\.$/, "");
  return host.split(".").includes("") ? undefined : { host: wildcard + host, port };
}

export function formatAddress({ host, port }: Address): string {
  return port === undefined ? host : `${host}:${port}`;
}

/** The host and port that a URL leads to, as an entry. */
export function addressOfUrl(url: string): Required<Address> {
  const { hostname, port, protocol } = new URL(url);
  return { host: hostname, port: Number(port) || (protocol === "https:" ? 443 : 80) };
}

export function isLoopback(host: string): boolean {
  return LOOPBACK_NAMES.includes(host) || /^127(\.\d+){3}$/.test(host);
}

/** What the entries stand for. A port on loopback is allowed under each of loopback's names. */
export function addressesOf(entries: readonly string[]): Address[] {
  return entries
    .flatMap((entry) => SETS.get(entry) ?? entry)
    .flatMap((entry) => parseAddress(entry) ?? [])
    .flatMap(({ host, port }) =>
      [host, ...(LOOPBACK_NAMES.includes(host) ? LOOPBACK_NAMES : [])].map((host) => ({ host, port })),
    );
}

/** The entry that would allow a connection. */
export function entryFor({ host, port }: Required<Address>): string {
  const isUsual = (port === 80 || port === 443) && host.includes(".") && !isLoopback(host);
  return isUsual ? host : formatAddress({ host, port });
}

/** Where clouds keep a machine's metadata service. Their SDKs call it unasked, so a refusal is common. */
const METADATA = /^(169\.254\.\d+\.\d+|100\.100\.100\.200|\[fd00:ec2::\w+\]|metadata\.google\.internal)(:\d+)?$/;

/** Names the host, and the line that would allow it. */
export function describeRefusal(entry: string): string {
  const set = [...SETS].find(([, hosts]) => hosts.includes(entry))?.[0];
  const caution = METADATA.test(entry) ? " That address may hand out this machine's cloud credentials." : "";
  return `The network refused ${entry}.${caution} To allow it, add \`- ${set ?? JSON.stringify(entry)}\` under network.allow.`;
}

/** Adds a line for each host after a failure's first line, since a notice shows only the start. */
export function withRefusals(failure: string, entries: readonly string[]): string {
  const [first, ...rest] = failure.split("\n");
  return [first, ...entries.map(describeRefusal), ...rest].join("\n");
}

/** Matches those lines, also one that was cut short. */
const REFUSALS = /\sThe network refused [^…]{1,600}?( under network\.allow\.|…)/g;

/** For a place that names each host once already. If it names only some, give those as `named`. */
export function withoutRefusals(text: string, named?: readonly string[]): string {
  return text.replace(REFUSALS, (line) => (!named || named.some((entry) => line.includes(` ${entry}. `)) ? "" : line));
}

/** The end of a failed command's output, for a notice. Its refusals are kept whole, since they are what to act on. */
export function endOfOutput(output: string, length: number): string {
  const refusals = (output.match(REFUSALS) ?? []).slice(-MAX_REFUSALS).map((line) => oneLine(line, 700));
  return [oneLine(withoutRefusals(output).slice(-length), length), ...refusals].join(" ");
}
