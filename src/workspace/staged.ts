import { readFileSync } from "node:fs";
import { join } from "node:path";
import { joinNul, splitNul } from "../git/git.ts";
import { entryAt, isFileIn, staysInside } from "./files.ts";
import { gitIn, type WorkTree } from "./work-tree.ts";

/** `before` is the mode and the blob in the commit. */
interface StagedChange {
  status: string;
  path: string;
  before: string;
}

/**
 * `git add -f`, `git rm --cached` and `git add --renormalize` show only in the agent's own index. This removes from our
 * index the ignored files that the agent untracked, and returns the paths that it added and modified. File content is
 * never read from the agent's index.
 */
export async function importStaged(
  tree: WorkTree,
  commit: string,
): Promise<{ added: string[]; modified: ReadonlySet<string> }> {
  const changes = await stagedChanges(tree, commit);
  const withStatus = (letter: string): StagedChange[] => changes.filter(({ status }) => status === letter);

  const untracked = new Set(withStatus("D").map(({ path }) => path));
  if (untracked.size > 0) {
    const { stdout } = await gitIn(tree, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
    const input = joinNul(splitNul(stdout).filter((path) => untracked.has(path)));
    await gitIn(tree, ["update-index", "--force-remove", "-z", "--stdin"], { input });
  }
  const modified = withStatus("M");
  if (modified.length > 0) {
    // Re-adding the entries clears their cached time and size, so git reads the files again.
    const input = joinNul(modified.map(({ before, path }) => `${before}\t${path}`));
    await gitIn(tree, ["update-index", "-z", "--index-info"], { input });
  }
  return { added: withStatus("A").map(({ path }) => path), modified: new Set(modified.map(({ path }) => path)) };
}

/** The staged changes to files that exist. An index that git cannot read counts as unchanged. */
async function stagedChanges(tree: WorkTree, commit: string): Promise<StagedChange[]> {
  const { directory } = tree;
  if (!staysInside(directory, ".git/index") || !entryAt(directory, ".git/index")?.isFile()) return [];
  const index = join(directory, ".git", "index");
  if (readFileSync(index).equals(readFileSync(tree.index))) return [];
  const options = { env: { GIT_INDEX_FILE: index }, accept: [128] };
  const { stdout } = await gitIn(tree, ["diff-index", "--cached", "--ignore-submodules", "-z", commit], options);
  return [...stdout.matchAll(/:(\d+) \d+ (\w+) \w+ (\w)\0([^\0]+)\0/g)]
    .map(([, mode, id, status = "", path = ""]) => ({ status, path, before: `${mode} ${id}` }))
    .filter(({ path }) => !path.split("/").includes("..") && isFileIn(directory, path));
}
