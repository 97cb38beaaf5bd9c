import type { Mirror } from "../git/mirror.ts";

const FILES = ["AGENTS.md", "CLAUDE.md"];
const MAX_CHARACTERS = 32_000;

/** The instructions for agents in that commit. Symbolic links are followed within it, and duplicates are dropped. */
export async function readInstructions(mirror: Mirror, commit: string): Promise<{ path: string; text: string }[]> {
  const listing = await mirror.query(
    ["cat-file", "--follow-symlinks", "--batch-check=%(objecttype) %(objectname) %(rest)"],
    { input: FILES.map((path) => `${commit}:${path} ${path}\n`).join("") },
  );
  const paths = new Map<string, string>();
  for (const line of listing.split("\n")) {
    const [, blob, path] = /^blob ([0-9a-f]+) (\S+)$/.exec(line) ?? [];
    if (blob && path && !paths.has(blob)) paths.set(blob, path);
  }
  return Promise.all(
    [...paths].map(async ([blob, path]) => ({ path, text: shorten(await mirror.query(["cat-file", "blob", blob])) })),
  );
}

function shorten(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, MAX_CHARACTERS)}\n[Cut short here. Read the file for the rest.]`;
}
