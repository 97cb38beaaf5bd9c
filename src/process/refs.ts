import { join } from "node:path";
import { readIfPresent } from "./paths.ts";

/** What a ref's files say. `unknown` is for git to answer: a symbolic ref, another storage format, a damaged file. */
export type Peeked = { kind: "commit"; commit: string } | { kind: "absent" } | { kind: "unknown" };

/** Reads a ref without starting git. The loose file comes first, since git packs a ref before it deletes that. */
export function peekRef(gitDir: string, ref: string): Peeked {
  try {
    const commit = readIfPresent(join(gitDir, ref))?.trim() ?? packed(gitDir, ref);
    if (commit === undefined) return { kind: "absent" };
    return /^[0-9a-f]{40}$/.test(commit) ? { kind: "commit", commit } : { kind: "unknown" };
  } catch {
    return { kind: "unknown" };
  }
}

/** Whether the ref is known to be at that commit. */
export function isAt(gitDir: string, ref: string, commit: string): boolean {
  const found = peekRef(gitDir, ref);
  return found.kind === "commit" && found.commit === commit;
}

function packed(gitDir: string, ref: string): string | undefined {
  const lines = readIfPresent(join(gitDir, "packed-refs")) ?? "";
  const end = lines.indexOf(` ${ref}\n`);
  return end < 0 ? undefined : lines.slice(lines.lastIndexOf("\n", end) + 1, end);
}
