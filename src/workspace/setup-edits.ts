import { z } from "zod";
import { parseTree } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { editTree } from "./edited-commit.ts";

/** A tracked file that `setup_command` changed, such as a lock file. The path is raw; `from` and `to` are each a mode and a blob. */
export const setupEditSchema = z.object({ path: z.string(), from: z.string(), to: z.string() });
export type SetupEdit = z.infer<typeof setupEditSchema>;

const ABSENT = "000000 ";

export async function editsBetween(mirror: Mirror, before: string, after: string): Promise<SetupEdit[]> {
  if (before === after) return [];
  const { stdout } = await mirror.git(["diff-tree", "-r", "-z", before, after], { raw: true });
  return [...stdout.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode, newMode, oldBlob, newBlob, path = ""]) => ({
      path,
      from: `${oldMode} ${oldBlob}`,
      to: `${newMode} ${newBlob}`,
    }),
  );
}

export function reversed(edits: readonly SetupEdit[]): SetupEdit[] {
  return edits.map(({ path, from, to }) => ({ path, from: to, to: from }));
}

/** Applies each edit whose file in `tree` still matches its `from`. Returns the new tree and the edits applied. */
export async function applyEdits(
  mirror: Mirror,
  tree: string,
  edits: readonly SetupEdit[],
  scratchIndex: string,
): Promise<{ tree: string; applied: SetupEdit[] }> {
  if (edits.length === 0) return { tree, applied: [] };
  const { stdout } = await mirror.git(["ls-tree", "-r", "-z", tree], { raw: true });
  const entries = new Map(parseTree(stdout).map(({ mode, id, path }) => [path, `${mode} ${id}`]));
  const applied = edits.filter(({ path, from }) => entries.get(path) === (from.startsWith(ABSENT) ? undefined : from));
  if (applied.length === 0) return { tree, applied };

  return { tree: await editTree(mirror, tree, applied, scratchIndex), applied };
}
