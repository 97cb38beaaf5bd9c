import { oneLine, plural } from "./format.ts";

const MAX_PER_FOLDER = 10;
const MAX_LINES = 40;

/** Paths for a person or an agent to read. A folder that holds many is one line, so that it hides none of the others. */
export function outline(paths: readonly string[]): string[] {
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
