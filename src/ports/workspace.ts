import type { Branches } from "../domain/branches.ts";
import type { Focus, InstructionFile } from "../domain/instructions.ts";
import type { FileChange } from "../domain/journal/values.ts";
import type { FileEdit } from "../domain/proof/experiments.ts";
import type { AttachedFile } from "./agent.ts";

export interface CommandResult {
  passed: boolean;
  /** The end of what it printed, and how it ended if it failed. */
  output: string;
  /** The entries that `network.allow` lacked for it, if any. */
  refused?: readonly string[];
}

export type CheckCommand = "setup_command" | "check_command" | "test_command";

/** The result of the last command that a check ran. */
export type CheckResult = CommandResult & { command: CheckCommand };

/** A commit, and the base whose attributes, submodule addresses and LFS server count for it. */
export interface Revision {
  commit: string;
  base: string;
}

export interface Merge {
  commit: string;
  /** As git reports them. Text files among them hold conflict markers; binary and deleted ones hold none. */
  conflicts: readonly string[];
}

export interface Saved {
  commit: string;
  /** What could not be committed, and what to do about it. Those files stay in the workspace. */
  refusal?: string;
}

export interface DiffOptions {
  asText?: boolean;
  paths?: readonly string[];
}

/** The commits that an issue's branches are at. */
export interface Heads {
  base: string;
  /** The issue's branch on the forge, if it is there. */
  branch: string | undefined;
}

/** Unpushed commits, kept on the forge for machines that share no disk. */
export interface SharedCommits {
  /** The patch of each commit that sharing would publish, since one may hold what a later one removes. */
  patches(base: string, commit: string): Promise<string>;
  share(issue: number, commit: string): Promise<void>;
  /** Fetches all that were shared for the issue. */
  obtain(issue: number): Promise<void>;
  drop(issue: number): Promise<void>;
}

/** The repository's history, in a mirror that only the orchestrator writes. Commits are named by their full id. */
export interface History {
  /** Whether the mirror has this commit. */
  has(commit: string): Promise<boolean>;
  /** Whether `ancestor` is `commit` or in its history. */
  contains(commit: string, ancestor: string): Promise<boolean>;
  /** Throws where the two share no history. */
  mergeBase(one: string, other: string): Promise<string>;
  commonAncestor(one: string, other: string): Promise<string | undefined>;
  /** The commit and its first parents, newest first, `count` in all at most. */
  firstParents(commit: string, count: number): Promise<readonly string[]>;
  /** What `head` changes since it left `base`, as a patch. `asText` spells out binary files too. */
  diff(base: string, head: string, options?: DiffOptions): Promise<string>;
  /** The paths in that patch; a rename gives both. */
  changedFiles(base: string, head: string): Promise<readonly string[]>;
  /** The files in that patch with their counts of lines. A rename is one, named `old → new`. */
  diffStat(base: string, head: string): Promise<readonly FileChange[]>;
  /** The paths that it adds or edits to which `attributesOf` gives a clean filter other than LFS. */
  filteredFiles(base: string, head: string, attributesOf: string): Promise<readonly string[]>;
  /** A commit on no branch with the tree that merging `head` into `base` gives, or the side that holds the other. */
  merge(head: string, base: string): Promise<Merge>;
  /** The same as one commit on top of `base`. With conflicts, `commit` is `base`. */
  squash(head: string, base: string, message: string): Promise<Merge>;
  /** The merge commit that brought the head onto the tip's main line. There is none after a fast-forward or a squash. */
  findMergeCommit(head: string, tip: string): Promise<string | undefined>;
  /** The commit that the base was at before the head landed as `merged`, by a squash, a rebase or a merge commit. */
  commitBefore(head: string, merged: string): Promise<string>;
  /** One commit on `onto` that undoes the step from `before` to `after`, saved for the issue; `onto` if that has been undone. */
  revert(issue: number, range: { before: string; after: string; onto: string }, message: string): Promise<Merge>;
  /** How the merges among the commits that `head` adds to `base` differ from what git made of them, as a patch. */
  resolutions(base: string, head: string): Promise<string>;
  /** How many commits `head` has that `base` lacks. */
  countCommits(base: string, head: string): Promise<number>;
  /** A commit on top of `parent` that changes nothing. */
  emptyCommit(parent: string, message: string): Promise<string>;
  /** Whether that tree would differ without the base's attributes, such as `merge=union`. */
  dependsOnAttributes(head: string, base: string): Promise<boolean>;
  /** As `git rebase --onto`, saved for the issue. Commits that cannot be copied one by one become one, with `message`. */
  replay(issue: number, range: { head: string; from: string; onto: string }, message: string): Promise<Merge>;
  /** The values of that trailer in the history of `tip`, back to the time `since`. */
  trailers(tip: string, key: string, since: number): Promise<readonly string[]>;
  /** The `Signed-off-by` line, where the settings ask for one. Commits made here get it by themselves. */
  signOff(): Promise<readonly string[]>;
  treeOf(commit: string): Promise<string>;
  /** Whether the mirror has the commit, after asking the forge for it if need be. */
  obtain(commit: string): Promise<boolean>;
  sameTree(one: string, other: string): Promise<boolean>;
  /** By path, an id of each file's mode and content. */
  listFiles(commit: string): Promise<ReadonlyMap<string, string>>;
  /** Undefined if that commit has no such file. */
  readFile(commit: string, path: string): Promise<string | undefined>;
  /** The repository's own instructions for agents at that commit, such as AGENTS.md, chosen and cut for one run. */
  instructions(commit: string, focus: Focus): Promise<readonly InstructionFile[]>;
}

export interface LentFile {
  name: string;
  bytes: Uint8Array;
}

/** The mirror, with its ways to the forge and to the workspaces. */
export interface Repository extends History {
  /** The project's base branch, for an issue whose journal names none. */
  readonly defaultBase: string;
  /** Fetches both branches and the tags. Throws `BaseMissing` if the base is not there. */
  fetch(branches: Branches): Promise<Heads>;
  /** Fetches the default base with its submodules and LFS files, and tries the signing key. Throws if work would fail. */
  assertUsable(): Promise<void>;
  /** Sets the head branch on the forge, if it is still at `expected` (or absent). False if someone else moved it. */
  push(branches: Branches, commit: string, expected: string | undefined): Promise<boolean>;
  workspace(issue: number, branches: Branches): Workspace;
  /** Lends an agent files outside any workspace, until `use` ends. */
  lendFiles<T>(files: readonly LentFile[], use: (lent: readonly AttachedFile[]) => Promise<T>): Promise<T>;
  /** Only in a fleet, or on a temporary machine. */
  readonly sharedCommits?: SharedCommits;
}

/** One issue's files. It is made when first needed, and made again if it was deleted or damaged. */
export interface Workspace {
  readonly directory: string;
  /** Makes the files those of the commit. Ignored and refused files, and what `setup_command` made, stay; all else goes. */
  checkout(revision: Revision, signal?: AbortSignal): Promise<void>;
  /**
   * Saves the files as a commit in the mirror, on a ref that keeps it. A parent in another's history is dropped, and
   * where one parent is left and has the same files, that parent is returned.
   */
  commit(message: string, parents: readonly string[]): Promise<Saved>;
  /** Saves what was edited since the last `checkout`, on top of it. Undefined if nothing was, or there is no workspace. */
  salvage(): Promise<string | undefined>;
  /** The files here that git ignores, other than those that were copied in or that `setup_command` made. */
  ignoredFiles(): Promise<readonly string[]>;
  /** Runs `setup_command` here, unless it has passed and only the implementer has changed the files since. */
  setup(signal: AbortSignal): Promise<CommandResult>;
  /**
   * Runs `setup_command` and then `check_command`, or `test_command` on `testFiles`, not here but in a fresh clone. Gives
   * the result of the last to run.
   */
  check(
    revision: Revision,
    signal: AbortSignal,
    onStart: (command: CheckCommand) => Promise<void>,
    testFiles?: readonly string[],
  ): Promise<CheckResult>;
  /** The same for the base's train, in a clone that the issue's own checks never use. */
  checkStack(revision: Revision, signal: AbortSignal): Promise<CheckResult>;
  /** A commit on no branch that is this one with these edits, or this one itself if they change nothing. */
  editedCommit(commit: string, edits: readonly FileEdit[]): Promise<{ commit: string; tree: string }>;
  /** Lends an agent a fresh clone, after `setup_command`. It is deleted afterwards, with all that was done in it. */
  withScratchClone<T>(
    revision: Revision,
    signal: AbortSignal,
    use: (directory: string, setup: CommandResult) => Promise<T>,
  ): Promise<T>;
  /** Runs `teardown_command` and deletes the files. Commits stay in the mirror. */
  remove(): Promise<void>;
}
