import { posix } from "node:path";
import type { FileTree } from "./file-tree.ts";

interface MakeRule {
  needs: string[];
  /** Each line is a shell command of its own. */
  recipe: string[];
}

const NAMES = ["GNUmakefile", "makefile", "Makefile"];
const VARIABLE = /^(?:export +)?([\w.-]+)[ \t]*[:?]*=[ \t]*([^#\n]*)/gm;
const RULE =
  /^([^\s:=#][^:=#\n]*)::?(?![:=])([^;#\n]*)(?:;(.*)|#.*)?((?:\n(?:\t.*|#.*|ifn?(?:eq|def)\b.*|else\b.*|endif\b.*|(?=\n)))*)/gm;

/** The rules of the folder's Makefile and of the files that it includes, by target. Plain variables are filled in. */
export function readMakeRules(files: FileTree, folder = "."): Map<string, MakeRule> {
  const read = (name: string): string => files.read(posix.join(folder, name));
  const text = (NAMES.map(read).find(Boolean) ?? "")
    .replace(/^-?include +(.+)$/gm, (_, names: string) => names.trim().split(/\s+/).map(read).join("\n"))
    .replaceAll("\r\n", "\n")
    .replace(/\\\n\s*/g, " ");
  const variables = new Map([...text.matchAll(VARIABLE)].map(([, name = "", value = ""]) => [name, value.trim()]));
  variables.set("MAKE", "make");
  const fill = (line: string, depth = 3): string =>
    line.replace(/(?<!\$)\$[({]([\w.-]+)[)}]/g, (whole, name: string) =>
      depth === 0 ? whole : fill(variables.get(name) ?? whole, depth - 1),
    );
  const split = (list: string): string[] =>
    fill(list)
      .split(/[\s|]+/)
      .filter(Boolean);

  const rules = new Map<string, MakeRule>();
  for (const [, targets = "", needs = "", inline, body = ""] of text.matchAll(RULE)) {
    // `test: FLAGS = -v` sets a variable for that target.
    if (needs.includes("=")) continue;
    const lines = [...(inline ? [inline] : []), ...body.split("\n").filter((line) => line.startsWith("\t"))];
    const recipe = lines.map((line) =>
      fill(line)
        .replace(/^[\s@+]+/, "")
        .replace(/^-[@\s]*(.*)/, "$1 || true"),
    );
    for (const target of split(targets)) {
      const known = rules.get(target);
      rules.set(target, {
        needs: [...(known?.needs ?? []), ...split(needs)],
        recipe: [...(known?.recipe ?? []), ...recipe],
      });
    }
  }
  return rules;
}
