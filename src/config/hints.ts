import type { Path } from "./shape.ts";

/** Advice on forms that people bring from elsewhere, as from `.mcp.json`. `*` stands for a name of their own. */
const HINTS: Readonly<Record<string, string>> = {
  "mcp_servers.*.args": "List them in command, after the program, as in command: [node, tools/mcp.mjs].",
  "mcp_servers.*.type": "Leave it out: command or url says which kind it is.",
  "mcp_servers.*.env": "List only the names, as in env: [DB_PASSWORD], and set them in HydraFlow's environment.",
  "by_label.*.model": "Set agent.model there, as in agent: {kind: claude, model: NAME}. It replaces the agent whole.",
};

/** A sentence to append to a refusal of this key, with its leading space. */
export function hintFor(path: Path): string | undefined {
  const hint = HINTS[`${String(path.at(-3))}.*.${String(path.at(-1))}`];
  return hint && ` ${hint}`;
}
