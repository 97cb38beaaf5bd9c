import { fieldsOf, type Path, type Shape } from "./shape.ts";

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

/** Where a key belongs that is written as the reference names it, as in `git.sign_off`, or outside its group. */
export function placeOf(key: string, root: Shape): string {
  const [first = "", ...rest] = key.split(".");
  const groups = fieldsOf(root);
  if (rest.length > 0 && groups.has(first)) return ` Write ${rest.join(".")} on a line below ${first}:, indented.`;
  const owners = [...groups].flatMap(([name, group]) => (fieldsOf(group).has(key) ? name : []));
  return owners.length > 0 ? ` It belongs under ${owners.join(" or ")}, indented.` : "";
}
