import { oneLine, plural } from "./format.ts";

const MAX_PER_FOLDER = 10;
const MAX_LINES = 40;

/**
 * Summarises paths for a person or an agent. A folder with many becomes one line, so that it doesn't crowd out the
 * rest.
 */
export function summarizePaths(paths: readonly string[]): string[] {
  const lines = linesUnder("", [...new Set(paths)]).map((line) => oneLine(line, 300));
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), `and ${lines.length - MAX_LINES} more`] : lines;
}

function linesUnder(folder: string, paths: readonly string[]): string[] {
  const children = new Map<string, string[]>();
  for (const path of paths) {
    const child = path.slice(0, path.indexOf("/", folder.length) + 1) || path;
    if (!children.get(child)?.push(path)) children.set(child, [path]);
  }
  const lines = [...children].flatMap(([child, inside]) => (inside.length === 1 ? inside : linesUnder(child, inside)));
  return folder !== "" && lines.length > MAX_PER_FOLDER ? [`${folder} (${plural(paths.length, "file")})`] : lines;
}
