import { z } from "zod";
import { roleSchema } from "./answers.ts";

const mcpServerSchema = z
  .strictObject({
    command: z.array(z.string()).min(1).optional().describe("The program to start, and its arguments."),
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The address of a server that runs elsewhere."),
    env: z.array(z.string().trim().min(1)).default([]).describe("Names of environment variables that it alone gets."),
    roles: z.array(roleSchema).optional().describe("The roles that get it. Unset, all."),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "give it a command or a url");

export const mcpServersSchema = z.record(z.string(), mcpServerSchema);
