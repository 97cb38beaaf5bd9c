import { z } from "zod";
import { FIRST_OPEN_PORT, formatAddress, HOST_SETS, isLoopback, parseAddress } from "./network.ts";

const SET_NAMES = Object.keys(HOST_SETS);

function problemWith(entry: string): string | undefined {
  const address = parseAddress(entry);
  if (!address) {
    if (entry === "*") return "leave network.allow out to allow every host";
    if (/^[\d.]+\/\d+$/.test(entry)) return "ranges of addresses cannot be listed, so name each host";
    if (/^(https?:\/\/)?[^/\s]+\/[^/]/i.test(entry)) return "give the host alone, since all of its paths are allowed";
    return 'write a host, host:port or "*.domain", such as "127.0.0.1:5432" or "*.example.com"';
  }
  const { host, port } = address;
  if (/^\*\.[^.]+$|^\*\.(\[.*|[\d.]+)$/.test(host)) return 'a wildcard needs a whole domain, such as "*.example.com"';
  if (isLoopback(host)) {
    return port !== undefined && port < FIRST_OPEN_PORT
      ? `a service on this machine needs a port from ${FIRST_OPEN_PORT} up`
      : undefined;
  }
  if (/[.:]/.test(host) || port !== undefined || SET_NAMES.includes(host)) return undefined;
  return `the sets are ${SET_NAMES.join(", ")}. If it is a host, add its port, as in "${host}:443"`;
}

const entrySchema = z
  .string()
  .overwrite((entry) => {
    const address = parseAddress(entry);
    return address ? formatAddress(address) : entry.trim();
  })
  .superRefine((entry, context) => {
    const message = problemWith(entry);
    if (message) context.addIssue({ code: "custom", message });
  });

export const networkSchema = z.strictObject({
  allow: z
    .array(entrySchema)
    .max(1000)
    .optional()
    .describe(
      `All that agents, MCP servers and commands may reach: hosts, \`host:port\`, \`*.domain\`, or the sets ${SET_NAMES.map((name) => `\`${name}\``).join(", ")}. Unset, the network is open.`,
    ),
});
