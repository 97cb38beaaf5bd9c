import { type Files, ModelGit } from "../../simulation/model-git.ts";
import type { HostedGit } from "../github/bare-git.ts";

function needsRealGit(): never {
  throw new Error("This GitHub holds a model of git. Start one with a real repository for that.");
}

/** The model with ids of 40 characters, which GitHub's description demands. */
export class LongIdGit extends ModelGit {
  override commit(files: Files, parents: readonly string[], cleanMergeOf?: [string, string]) {
    const short = super.commit(files, parents, cleanMergeOf);
    const [id, commit] = [short.padEnd(40, "0"), this.at(short)];
    commit.ancestors.add(id).delete(short);
    this.commits.set(id, commit).delete(short);
    return id;
  }
}

/** The model of git as the GitHub stand-in holds it. Every merge is a squash. */
export function hostedModel(git: ModelGit): HostedGit {
  const messages = new Map<string, string>();
  const mergedTree = (base: string, head: string) => {
    const { commit, conflicts } = git.merge(base, head);
    return conflicts.length === 0 ? commit : undefined;
  };
  const commitsBetween = (base: string, head: string) =>
    [...git.at(head).ancestors].filter((commit) => !git.contains(base, commit)).sort();

  return {
    ...{
      run: needsRealGit,
      serve: needsRealGit,
      unpack: needsRealGit,
      contains: git.contains,
      mergedTree,
      commitsBetween,
    },
    resolve: (name) => (git.commits.has(name) ? name : git.branches.get(name)),
    messagesBetween: (base, head) =>
      commitsBetween(base, head)
        .map((commit) => messages.get(commit))
        .join("\n"),
    branches: () => new Map(git.branches),
    setRef(ref, commit) {
      const [, branch] = ref.split("refs/heads/");
      if (branch && commit) git.branches.set(branch, commit);
      else if (branch) git.branches.delete(branch);
    },
    commit: (parent, files) =>
      parent ? git.commit({ ...git.at(parent).files, ...files }, [parent]) : git.commit(files, []),
    merge(base, head, _method, message) {
      const merged = mergedTree(base, head);
      if (!merged) return undefined;
      const commit = git.commit(git.at(merged).files, [base]);
      messages.set(commit, message);
      return commit;
    },
  };
}
