import { join } from "node:path";
import { messageOf } from "../domain/errors.ts";
import { fromRaw, gitLine } from "../git/git.ts";
import { gitlinks } from "../git/history.ts";
import { UNCONFIGURED } from "../git/mirror.ts";
import { readGitmodules, type Submodule, type Submodules } from "../git/submodules.ts";
import type { Revision } from "../ports/workspace.ts";
import { download } from "./clone.ts";
import { entryAt, onDisk, staysInside } from "./files.ts";
import type { Refusal } from "./refusals.ts";
import { differences, gitIn, isEmpty, reallyEdited, submoduleTree, type WorkTree, withIndex } from "./work-tree.ts";

const EDITED =
  "These are in a submodule, whose files belong to another repository. Undo the edits. A submodule can only be moved to a commit that its address has.";
const ADDED = "A submodule's address must come from the base, so a person has to add this one. Take it out.";

/** A change may delete a submodule or move it to another published commit. This refuses any other edit to one. */
export async function submoduleRefusals(
  tree: WorkTree,
  revision: Revision,
  submodules: Submodules,
): Promise<Refusal[]> {
  const links = await gitlinks(tree.source.mirror, revision.commit);
  const declared = await submodules.of(tree.source, revision);
  const refusals: Refusal[] = [];
  for (const { path } of links) {
    const isFolder = staysInside(tree.directory, path) && entryAt(tree.directory, path)?.isDirectory();
    if (!isFolder || isEmpty(onDisk(tree.directory, path))) continue;
    const submodule = declared.find((each) => each.path === path);
    refusals.push(...(submodule ? await refusalsIn(tree, submodule, submodules) : [{ path, why: EDITED }]));
  }
  return refusals;
}

async function refusalsIn(parent: WorkTree, submodule: Submodule, submodules: Submodules): Promise<Refusal[]> {
  const { path, base, source } = submodule;
  const tree = submoduleTree(parent, submodule);
  // This reads one ref, and so runs nothing that the agent's settings name.
  const options = { cwd: "/", gitDir: join(tree.directory, ".git"), env: UNCONFIGURED, accept: [1, 128] };
  const commit = await gitLine(["rev-parse", "--verify", "--quiet", "HEAD"], options);
  if (!commit) return [{ path, why: EDITED }];
  if (commit !== submodule.commit) {
    try {
      await submodules.fetch(submodule, commit);
      await download(source, { commit, base }, submodules);
    } catch (error) {
      return [{ path, why: messageOf(error) }];
    }
  }
  const { added, modified } = await withIndex(tree, commit, async () => {
    await gitIn(tree, ["read-tree", "--reset", commit]);
    return differences(tree);
  });
  const edited = [...added, ...(await reallyEdited(tree, commit, modified))].map((inner) => ({
    path: inner,
    why: EDITED,
  }));
  const nested = await submoduleRefusals(tree, { commit, base }, submodules);
  return [...edited, ...nested].map((refusal) => ({ ...refusal, path: `${path}/${refusal.path.replace(/\/$/, "")}` }));
}

/** Those of these nested repositories that the work tree's `.gitmodules` lists. */
export async function addedSubmodules(tree: WorkTree, nested: readonly string[]): Promise<Refusal[]> {
  if (nested.length === 0 || !entryAt(tree.directory, ".gitmodules")?.isFile()) return [];
  const listed = await readGitmodules(tree.source.mirror, ["--file", join(tree.directory, ".gitmodules")]);
  return nested
    .filter((path) => listed.some((entry) => entry.path === fromRaw(path)))
    .map((path) => ({ path, why: ADDED }));
}
