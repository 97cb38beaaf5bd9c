import { z } from "zod";
import { type Role, roleSchema } from "./answers.ts";

const variable = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w*$/, "give the name of an environment variable, not its value")
  .refine((name) => !name.startsWith("HYDRAFLOW_"), "HYDRAFLOW_ variables are never passed on, so use another name");

const mcpServerSchema = z
  .strictObject({
    command: z.array(z.string()).min(1).optional().describe("The program to start, and its arguments."),
    url: z
      .url({ protocol: /^https?$/ })
      .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), "put no password in it: name a variable in env or headers")
      .optional()
      .describe("The address of a server that runs elsewhere."),
    env: z
      .array(variable)
      .default([])
      .describe("Names of environment variables that it alone gets. With `url`, the one to send as a bearer token."),
    headers: z
      .record(z.string(), variable)
      .refine((headers) => Object.keys(headers).every((name) => /^[\w-]+$/.test(name)), "a header's name is one word")
      .optional()
      .describe("With `url`: for each HTTP header, the name of the variable that holds its value."),
    roles: z.array(roleSchema).optional().describe("The roles that get it. Unset, all."),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "give it a command or a url")
  .refine(({ url, headers }) => url !== undefined || headers === undefined, "headers need a url")
  .refine(
    (server) => server.url === undefined || bearerVariables(server).length <= 1,
    "a url takes one name in env, as its bearer token. Name the others in headers",
  );
export type McpServerSettings = z.infer<typeof mcpServerSchema>;

/** A name becomes a TOML key, a permission rule and part of each tool's name, in which `__` is the separator. */
const SAFE_NAME = /^(?=.{1,32}$)[A-Za-z][A-Za-z\d]*([_-][A-Za-z\d]+)*$/;
/** Claude Code drops a server that has one of these names. */
const RESERVED = ["workspace", "computer_use", "claude_in_chrome"];

export const mcpServersSchema = z.record(z.string(), mcpServerSchema).superRefine((servers, context) => {
  const seen = new Set<string>();
  for (const name of Object.keys(servers)) {
    const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
    // Some agents turn `-` into `_`.
    const plain = name.toLowerCase().replaceAll("-", "_");
    if (!SAFE_NAME.test(name))
      refuse("name it with up to 32 letters, digits and single - or _, starting with a letter");
    else if (RESERVED.includes(plain)) refuse("Claude Code keeps this name for itself, so choose another");
    else if (seen.has(plain)) refuse("its name is too like another server's");
    seen.add(plain);
  }
});
type McpServers = z.infer<typeof mcpServersSchema>;

interface Variables {
  env: string[];
  headers?: Record<string, string>;
}

/** The names in `env` that no header uses. */
export function bearerVariables({ env, headers = {} }: Variables): string[] {
  return env.filter((name) => !Object.values(headers).includes(name));
}

/** Every variable that a server needs. */
export function variablesOf({ env, headers = {} }: Variables): string[] {
  return [...new Set([...env, ...Object.values(headers)])];
}

/** The servers that a run gets. */
export function serversFor(
  servers: McpServers,
  { role, withoutServers }: { role: Role; withoutServers?: boolean },
): [name: string, server: McpServerSettings][] {
  if (withoutServers) return [];
  return Object.entries(servers).filter(([, { roles }]) => roles?.includes(role) ?? true);
}
