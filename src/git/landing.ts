import { countCommits, firstParents, treeOf } from "./history.ts";
import { landedTree } from "./merge.ts";
import type { Mirror } from "./mirror.ts";

// Where in the base's history a merged branch is, whichever way it was merged.

/** What a rebase keeps of a commit. */
const IDENTITY = "--format=%ae %at %s";

async function lines(mirror: Mirror, args: readonly string[]): Promise<string[]> {
  return (await mirror.query([...args, "--"])).split("\n").filter(Boolean);
}

/** The merge commit that brought the head onto the tip's main line. There is none after a fast-forward or a squash. */
export async function findMergeCommit(mirror: Mirror, head: string, tip: string): Promise<string | undefined> {
  const descendants = new Set(await lines(mirror, ["rev-list", "--ancestry-path", `${head}..${tip}`]));
  const mainLine = await firstParents(mirror, tip, descendants.size + 1);
  return mainLine.includes(head) ? undefined : mainLine.findLast((commit) => descendants.has(commit));
}

/** The commit that the base was at before the head landed as `merged`. A rebase has put copies of its commits between. */
export async function commitBefore(mirror: Mirror, head: string, merged: string): Promise<string> {
  const count = await countCommits(mirror, merged, head);
  const own = await lines(mirror, ["log", "--no-merges", "--topo-order", IDENTITY, `${merged}..${head}`]);
  const landed = await lines(mirror, ["log", "--first-parent", `--max-count=${count}`, IDENTITY, merged]);
  const [, parent = merged, ...earlier] = await firstParents(mirror, merged, count + 2);
  const firstOther = landed.findIndex((identity) => !own.includes(identity));
  const copies = Math.min(firstOther < 0 ? landed.length : firstOther, own.length);
  // Another change's commit can look like a copy, but the head alone then does not give the same files.
  for (const before of earlier.slice(0, Math.max(copies - 1, 0)).toReversed()) {
    if ((await landedTree(mirror, head, before)).tree === (await treeOf(mirror, merged))) return before;
  }
  return parent;
}
