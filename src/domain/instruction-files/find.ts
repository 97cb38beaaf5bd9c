import type { Lookup, Tree, TreeFile } from "./tree.ts";

/** A file that counts as instructions because of where it is. */
export interface Found {
  /** With any link followed. */
  file: TreeFile;
  /** The folder that it is for, with its final slash. The root is "". */
  folder: string;
  /** It is in `.claude/rules`, so its front matter can narrow that. */
  isRule: boolean;
}

const INSTRUCTIONS = /^(?<folder>(?:[^/]+\/)*?)(?:(?:\.claude\/)?(?:AGENTS|CLAUDE)|(?<rule>\.claude\/rules\/.+))\.md$/s;
const RULES_FOLDER = /(?:^|\/)\.claude(?:$|\/rules(?:$|\/))/;
/** Inside somebody else's package. A file right in `vendor` is the project's own. */
const VENDORED = /(?:^|\/)(?:node_modules|bower_components|site-packages|vendor|third[_-]party|Pods)\/[^/]+\//;

/** Tells from the names alone, which spares most repositories any further reading. */
export function mayHaveInstructions({ files }: Tree): boolean {
  return files.some(({ path, isLink }) => INSTRUCTIONS.test(path) || (isLink && RULES_FOLDER.test(path)));
}

/** The most general come first. */
export function findInstructions(tree: Tree, { realPath, fileAt }: Lookup): Found[] {
  const candidates = tree.files.filter(({ path, isLink }) => isLink || path.endsWith(".md"));

  /** The file under this name or, for a link to a folder of rules, that folder's files as they are named through it. */
  function expand(name: string, file: TreeFile, visited: Set<string>): { name: string; file: TreeFile }[] {
    const target = file.isLink ? fileAt(file.path) : file;
    if (target) return [{ name, file: target }];
    const folder = RULES_FOLDER.test(name) && realPath(file.path);
    if (!folder || visited.has(folder)) return [];
    visited.add(folder);
    return candidates
      .filter(({ path }) => path.startsWith(`${folder}/`))
      .flatMap((inner) => expand(name + inner.path.slice(folder.length), inner, visited));
  }

  return candidates
    .flatMap((file) => expand(file.path, file, new Set()))
    .filter(({ name }) => INSTRUCTIONS.test(name))
    .sort((one, other) => one.name.split("/").length - other.name.split("/").length)
    .flatMap(({ name, file }) => {
      const { folder = "", rule } = INSTRUCTIONS.exec(name)?.groups ?? {};
      return VENDORED.test(folder) ? [] : { file, folder, isRule: rule !== undefined };
    });
}
