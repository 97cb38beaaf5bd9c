import { posix } from "node:path";
import picomatch from "picomatch";
import { testPathMatcher } from "../proof/test-paths.ts";
import type { Lookup } from "./tree.ts";

/** Where a file's instructions apply: in a folder, or to the files in it that the globs match. */
export interface Scope {
  /** With its final slash. The root is "". */
  folder: string;
  globs: readonly string[];
}

const CODE = /`([^`\n]{1,300})`/g;
const WORD = /[^\s`"'<>,;:|*#]+/g;
const MAX_PATH = 300;
const MAX_DEPTH = 16;

/**
 * Tells whether a scope holds any of these paths, of which a folder's ends in a slash. They are indexed by folder, since
 * there can be thousands of both.
 */
export function scopesHolding(paths: readonly string[]): (scope: Scope) => boolean {
  const byFolder = new Map([["", [...paths]]]);
  for (const path of paths) {
    for (const { index } of path.matchAll(/\//g)) {
      const [folder, inside] = [path.slice(0, index + 1), path.slice(index + 1)];
      if (!byFolder.get(folder)?.push(inside)) byFolder.set(folder, [inside]);
    }
  }
  return ({ folder, globs }) => matchesAny(globs, byFolder.get(folder) ?? []);
}

function matchesAny(globs: readonly string[], paths: readonly string[]): boolean {
  if (globs.length === 0) return paths.length > 0;
  const matches = testPathMatcher(globs);
  // No folder matches `api/**/*.ts`, but work in `api/` is likely to.
  const roots = globs.filter((glob) => !glob.startsWith("!")).map((glob) => `${picomatch.scan(glob).base}/`);
  return paths.some((path) => (path.endsWith("/") ? roots.some((root) => path.startsWith(root)) : matches(path)));
}

export function describeScope({ folder, globs }: Scope): string[] {
  if (globs.length === 0) return [folder];
  return globs.map((glob) => glob.replace(/^(!?)(?:\.?\/)?/, (_, negation: string) => negation + folder));
}

/** What may be paths in people's and agents' text. They need not exist, since a plan names new files too. */
export function pathsNamedIn(text: string, { fileAt }: Lookup): string[] {
  const inCode = [...text.matchAll(CODE)].map(([, code = ""]) => code);
  const words = (text.match(WORD) ?? [])
    .filter((word) => word.length <= MAX_PATH)
    .flatMap((word) => [word, ...word.split("](")])
    .map((word) => word.replace(/^[([]+|[.!?)\]]+$/g, ""))
    .filter((word) => /[./]/.test(word));
  return [...new Set([...inCode, ...words])].flatMap((written) => {
    const names = written.split(/[\\/]/).filter((name) => name !== "" && name !== ".");
    if (names.length === 0) return [];
    const path = names.join("/");
    // A stack trace or a link has more before the path.
    const endings = names.slice(-MAX_DEPTH).map((_, start, last) => last.slice(start).join("/"));
    const file = endings.map(fileAt).find(Boolean);
    return [path, ...(file ? [file.path] : []), ...(posix.extname(path) === "" ? [`${path}/`] : [])];
  });
}
