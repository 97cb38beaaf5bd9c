/** The files to which a patch adds a line that matches, or whose name does. */
export function filesAdding(patch: string, matches: (text: string) => boolean): string[] {
  return patch.split(/^diff --git /m).flatMap((section) => {
    const [names = "", ...lines] = section.split("\n");
    const found = matches(names) || lines.some((line) => line.startsWith("+") && matches(line.slice(1)));
    return found ? [names.replace(/^.* "?b\//, "")] : [];
  });
}
