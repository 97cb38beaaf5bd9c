import { oneLine } from "../domain/text/format.ts";
import { joinNul } from "../git/git.ts";
import { gitlinks } from "../git/history.ts";
import type { Submodules } from "../git/submodules.ts";
import type { Revision } from "../ports/workspace.ts";
import { entryAt, erase, isFileIn, onDisk, staysInside } from "./files.ts";
import { type Limits, type Refusal, refusalsAmong } from "./refusals.ts";
import { importStaged } from "./staged.ts";
import { addedSubmodules, submoduleRefusals } from "./submodule-edits.ts";
import { differences, gitIn, reallyEdited, type Spared, type WorkTree, withIndex } from "./work-tree.ts";

interface SnapshotRequest extends Revision {
  spared: Spared;
  /** Paths that are never committed, even if the agent staged them. */
  sparedIfStaged: Spared;
  limits: Limits;
  submodules: Submodules;
}

export interface Snapshot {
  tree: string;
  refusals: readonly Refusal[];
}

/**
 * Stores the files in the mirror and returns their tree, without the refused changes. This avoids `git add`, which
 * records a nested repository as a link to an unpublished commit, and runs git inside it with its own settings.
 */
export function snapshot(tree: WorkTree, request: SnapshotRequest): Promise<Snapshot> {
  const { commit, base, limits, submodules } = request;
  return withIndex(tree, commit, async () => {
    const staged = await importStaged(tree, commit);
    const links = new Set((await gitlinks(tree.source.mirror, commit)).map(({ path }) => path));
    const found = await changedPaths(tree, request.spared, links);
    const refusals = [...found.refusals, ...(await submoduleRefusals(tree, request, submodules))];
    const added = [...new Set([...found.added, ...staged.added.filter((path) => !request.sparedIfStaged(path))])];
    const renormalised = found.modified.filter((path) => staged.modified.has(path));
    const modified = [...new Set([...renormalised, ...(await reallyEdited(tree, commit, found.modified))])];
    const isThere = (path: string): boolean => isFileIn(tree.directory, path);
    const edited = modified.filter(isThere);
    const moved = modified.filter((path) => links.has(path) && entryAt(tree.directory, path)?.isDirectory());
    const deleted = modified.filter((path) => !isThere(path) && !moved.includes(path));
    refusals.push(...(await refusalsAmong(tree, base, { added, edited }, limits)));

    const refused = new Set(refusals.map(({ path }) => path));
    if (deleted.length > 0) {
      await gitIn(tree, ["update-index", "--force-remove", "-z", "--stdin"], { input: joinNul(deleted) });
    }
    refusals.push(
      ...(await store(
        tree,
        [...edited, ...moved, ...added].filter((path) => !refused.has(path)),
      )),
    );
    return { tree: (await gitIn(tree, ["write-tree"])).stdout.trim(), refusals };
  });
}

/** A nested repository that is no submodule loses its `.git`, and so is committed as the plain files that it holds. */
async function changedPaths(
  tree: WorkTree,
  spared: Spared,
  links: ReadonlySet<string>,
): Promise<{ added: string[]; modified: string[]; refusals: Refusal[] }> {
  const { directory } = tree;
  const { added: untracked, modified } = await differences(tree);
  const added = untracked.filter((path) => !spared(path));
  const nested = [...added, ...modified]
    .map((path) => path.replace(/\/$/, ""))
    .filter((path) => !links.has(path) && staysInside(directory, `${path}/.git`) && entryAt(directory, `${path}/.git`));
  const refusals = await addedSubmodules(tree, nested);
  const plain = nested.filter((path) => !refusals.some((refusal) => refusal.path === path));
  if (plain.length === 0) return { added: added.filter((path) => !path.endsWith("/")), modified, refusals };
  await Promise.all(plain.map((path) => erase(onDisk(directory, `${path}/.git`))));
  return changedPaths(tree, spared, links);
}

/** Adds the paths to the index, and returns those that git will not take. They are found by halving the list. */
async function store(tree: WorkTree, paths: readonly string[]): Promise<Refusal[]> {
  const [first] = paths;
  if (first === undefined) return [];
  const args = ["update-index", "--add", "--replace", "-z", "--stdin"];
  const { exitCode, stderr } = await gitIn(tree, args, { input: joinNul(paths), accept: [128] });
  if (exitCode === 0 && !stderr.includes("Ignoring path")) return [];
  if (paths.length === 1) {
    const cause = exitCode === 0 ? "the name is reserved" : oneLine(stderr, 300);
    return [{ path: first, why: `Git cannot store these (${cause}). Correct, rename or delete them.` }];
  }
  const half = Math.ceil(paths.length / 2);
  return [...(await store(tree, paths.slice(0, half))), ...(await store(tree, paths.slice(half)))];
}
