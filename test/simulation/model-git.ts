import type { History, Repository, Workspace } from "../../src/ports/workspace.ts";

export type Files = Readonly<Record<string, string>>;

interface Commit {
  files: Files;
  /** Itself and all its history. */
  ancestors: Set<string>;
  /** Set on a merge that had no conflict. */
  cleanMergeOf?: [string, string];
}

const MARKER = `<<<<<<< ${"0".repeat(40)}`;
export const hasConflict = (text: string) => text.startsWith(MARKER);

const differing = (one: Files, other: Files) =>
  Object.keys({ ...one, ...other }).filter((path) => one[path] !== other[path]);

const treeOf = (files: Files) => JSON.stringify(Object.entries(files).sort());

/** Without a text, the file is deleted. */
export function setFile(files: Record<string, string>, path: string, text: string | undefined) {
  if (text === undefined) delete files[path];
  else files[path] = text;
}

/** Git reduced to what the engine can tell of it: commits of whole files, branches on the forge, and workspaces. */
export class ModelGit {
  readonly commits = new Map<string, Commit>();
  readonly branches = new Map<string, string>();
  /** By issue. They outlast a crash, as files do. */
  readonly workspaces = new Map<number, { commit: string; files: Record<string, string> }>();
  /** One commit for each edited tree, since a flake is dealt to each commit once. */
  readonly #edited = new Map<string, string>();
  onPush: (branch: string, from: string | undefined, to: string) => void = () => {};

  constructor() {
    this.branches.set("main", this.commit({ shared: "start" }, []));
  }

  get base() {
    return this.branches.get("main") as string;
  }

  at = (commit: string) => this.commits.get(commit) as Commit;
  contains = (commit: string, ancestor: string) => this.at(commit).ancestors.has(ancestor);

  treeOf = (commit: string) => treeOf(this.at(commit).files);

  commit(files: Files, parents: readonly string[], cleanMergeOf?: [string, string]) {
    const id = `c${String(this.commits.size).padStart(6, "0")}`;
    const ancestors = new Set([id, ...parents.flatMap((parent) => [...this.at(parent).ancestors])]);
    this.commits.set(id, { files: { ...files }, ancestors, cleanMergeOf });
    return id;
  }

  mergeBase(one: string, other: string) {
    return [...this.at(one).ancestors]
      .filter((commit) => this.contains(other, commit))
      .sort()
      .at(-1) as string;
  }

  changedFiles = (base: string, head: string) =>
    differing(this.at(this.mergeBase(base, head)).files, this.at(head).files);

  merge(ours: string, theirs: string) {
    if (this.contains(ours, theirs)) return { commit: ours, conflicts: [] };
    if (this.contains(theirs, ours)) return { commit: theirs, conflicts: [] };
    const { files, conflicts } = this.#apply(ours, theirs, this.mergeBase(ours, theirs));
    return {
      commit: this.commit(files, [ours, theirs], conflicts.length === 0 ? [ours, theirs] : undefined),
      conflicts,
    };
  }

  /** The files of `ours`, with what `theirs` has changed since `from`. */
  #apply(ours: string, theirs: string, from: string) {
    const [files, other, old] = [{ ...this.at(ours).files }, this.at(theirs).files, this.at(from).files];
    const changed = differing(old, other);
    const conflicts = changed.filter((path) => files[path] !== old[path] && files[path] !== other[path]);
    for (const path of changed)
      setFile(files, path, conflicts.includes(path) ? `${MARKER} ${ours} ${theirs}` : other[path]);
    return { files, conflicts };
  }

  setBranch(branch: string, commit: string) {
    const before = this.branches.get(branch);
    this.branches.set(branch, commit);
    if (before !== commit) this.onPush(branch, before, commit);
  }

  /** What needs no network. */
  history(): History {
    return {
      has: async (commit) => this.commits.has(commit),
      contains: async (commit, ancestor) => this.contains(commit, ancestor),
      mergeBase: async (one, other) => this.mergeBase(one, other),
      commonAncestor: async (one, other) => this.mergeBase(one, other),
      diff: async (base, head) =>
        this.changedFiles(base, head)
          .map((path) => `diff --git a/${path} b/${path}\n+${this.at(head).files[path]}\n`)
          .join(""),
      // The base's history is a line.
      firstParents: async (commit, count) => [...this.at(commit).ancestors].sort().reverse().slice(0, count),
      filteredFiles: async () => [],
      dependsOnAttributes: async () => false,
      replay: async (_issue, { head, from, onto }) => {
        const { files, conflicts } = this.#apply(onto, head, from);
        return { commit: this.commit(files, [onto]), conflicts };
      },
      squash: async (head, base) => {
        const { files, conflicts } = this.#apply(base, head, this.mergeBase(head, base));
        return { commit: conflicts.length > 0 ? base : this.commit(files, [base]), conflicts };
      },
      revert: async (_issue, { before, after, onto }) => {
        const { files, conflicts } = this.#apply(onto, before, after);
        return {
          commit: differing(files, this.at(onto).files).length > 0 ? this.commit(files, [onto]) : onto,
          conflicts,
        };
      },
      // The model's forge only squashes.
      findMergeCommit: async () => undefined,
      commitBefore: async (_head, merged) => [...this.at(merged).ancestors].sort().at(-2) as string,
      resolutions: async () => "",
      countCommits: async (base, head) =>
        [...this.at(head).ancestors].filter((one) => !this.contains(base, one)).length,
      treeOf: async (commit) => this.treeOf(commit),
      obtain: async (commit) => this.commits.has(commit),
      emptyCommit: async (parent) =>
        this.commit(this.at(parent).files, [parent], [parent, this.mergeBase(parent, this.base)]),
      trailers: async () => [],
      signOff: async () => [],
      changedFiles: async (base, head) => this.changedFiles(base, head),
      diffStat: async (base, head) =>
        this.changedFiles(base, head).map((path) => ({ path, added: 1, removed: 0, binary: false })),
      merge: async (ours, theirs) => this.merge(ours, theirs),
      sameTree: async (one, other) => differing(this.at(one).files, this.at(other).files).length === 0,
      listFiles: async (commit) => new Map(Object.entries(this.at(commit).files)),
      readFile: async (commit, path) => this.at(commit).files[path],
      instructions: async () => [],
      lendFiles: (_files, use) => use([]),
    };
  }

  /** The agent works on other files than the workspace's, which are put back afterwards. */
  scratchClone(issue: number): Workspace["withScratchClone"] {
    return async ({ commit }, _signal, use) => {
      const kept = this.workspaces.get(issue);
      this.workspaces.set(issue, { commit, files: { ...this.at(commit).files } });
      try {
        return await use("", { passed: true, output: "" });
      } finally {
        if (kept) this.workspaces.set(issue, kept);
        else this.workspaces.delete(issue);
      }
    };
  }

  remote(): Pick<Repository, "fetch" | "push"> {
    return {
      fetch: async ({ base, head }) => ({
        base: this.branches.get(base) ?? this.base,
        branch: this.branches.get(head),
      }),
      push: async ({ head: branch }, commit, expected) => {
        if (![expected, commit].includes(this.branches.get(branch))) return false;
        this.setBranch(branch, commit);
        return true;
      },
    };
  }

  workspace(issue: number): Omit<Workspace, "directory" | "setup" | "check" | "checkStack" | "withScratchClone"> {
    const save = (files: Files, given: readonly string[]) => {
      const parents = [...new Set(given)].filter(
        (one, _, all) => !all.some((other) => other !== one && this.contains(other, one)),
      );
      const same = parents.length === 1 && differing(this.at(parents[0]).files, files).length === 0;
      return same ? parents[0] : this.commit(files, parents);
    };
    return {
      checkout: async ({ commit }) => void this.workspaces.set(issue, { commit, files: { ...this.at(commit).files } }),
      commit: async (_message, parents) => ({ commit: save(this.workspaces.get(issue)?.files as Files, parents) }),
      editedCommit: async (commit, edits) => {
        const files = { ...this.at(commit).files };
        for (const { path, from, text = from && this.at(from).files[path] } of edits) setFile(files, path, text);
        const tree = treeOf(files);
        if (edits.length > 0 && !this.#edited.has(tree)) this.#edited.set(tree, this.commit(files, [commit]));
        return { tree, commit: edits.length === 0 ? commit : (this.#edited.get(tree) as string) };
      },
      ignoredFiles: async () => [],
      salvage: async () => {
        const found = this.workspaces.get(issue);
        const commit = found && save(found.files, [found.commit]);
        return commit === found?.commit ? undefined : commit;
      },
      remove: async () => void this.workspaces.delete(issue),
    };
  }
}
