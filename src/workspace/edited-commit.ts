import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { FileEdit } from "../domain/proof/experiments.ts";
import { commitTree } from "../git/commit.ts";
import { joinNul, toRaw } from "../git/git.ts";
import { entriesOf, type TreeEntry, treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import type { Workspace } from "../ports/workspace.ts";
import type { RepositoryContext } from "./context.ts";
import { erase } from "./files.ts";

/** A raw path, and the mode and blob that it gets. A mode of zeros deletes it. */
interface EntryEdit {
  path: string;
  to: string;
}

export async function editedCommit(
  { source: { mirror }, user }: RepositoryContext,
  commit: string,
  edits: readonly FileEdit[],
  scratchIndex: string,
): ReturnType<Workspace["editedCommit"]> {
  const original = await treeOf(mirror, commit);
  if (edits.length === 0) return { commit, tree: original };
  const listings = new Map<string | undefined, ReadonlyMap<string, TreeEntry>>();
  for (const each of new Set([commit, ...edits.flatMap(({ from }) => from ?? [])])) {
    listings.set(each, await entriesOf(mirror, each));
  }

  const deletions: EntryEdit[] = [];
  const writes: EntryEdit[] = [];
  for (const { path, from, text } of edits) {
    const [old, wanted] = [listings.get(commit)?.get(path), listings.get(from)?.get(path)];
    if (text !== undefined) {
      const blob = await mirror.id(["hash-object", "-w", "--stdin"], { input: text });
      writes.push({ path: old?.path ?? toRaw(path), to: `100644 ${blob}` });
    } else if (wanted) writes.push({ path: wanted.path, to: `${wanted.mode} ${wanted.id}` });
    else if (old) deletions.push({ path: old.path, to: `000000 ${old.id}` });
  }
  const tree = await editTree(mirror, original, [...deletions, ...writes], scratchIndex);
  if (tree === original) return { commit, tree };
  // It repeats its parent's message, since a check may lint those.
  const message = await mirror.query(["log", "-1", "--format=%B", commit, "--"]);
  const { name, email } = (await user()).committer;
  return { tree, commit: await commitTree(mirror, { tree, parents: [commit], message, committer: { name, email } }) };
}

/** The id of the tree with these edits. A file takes the place of any folder of its name, and the reverse. */
export async function editTree(
  mirror: Mirror,
  tree: string,
  edits: readonly EntryEdit[],
  scratchIndex: string,
): Promise<string> {
  const env = { GIT_INDEX_FILE: scratchIndex };
  await mkdir(dirname(scratchIndex), { recursive: true });
  await Promise.all([scratchIndex, `${scratchIndex}.lock`].map(erase));
  await mirror.git(["read-tree", tree], { env });
  const input = joinNul(edits.map(({ path, to }) => `${to}\t${path}`));
  await mirror.git(["update-index", "-z", "--index-info"], { env, input, raw: true });
  return mirror.id(["write-tree"], { env });
}
