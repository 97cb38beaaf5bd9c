export interface CommandResult {
  passed: boolean;
  /** The end of what it printed, and how it ended if it failed. */
  output: string;
}

export interface DiffOptions {
  asText?: boolean;
  paths?: readonly string[];
}

export interface Heads {
  base: string;
  /** The issue's branch on the forge, if it is there. */
  branch: string | undefined;
}

/** Unpushed commits, kept on the forge for machines that share no disk. */
export interface SharedDrafts {
  /** The patch of each commit that sharing would publish, since one may hold what a later one removes. */
  patches(base: string, commit: string): Promise<string>;
  share(issue: number, commit: string): Promise<void>;
  /** Fetches all that were shared for the issue. */
  obtain(issue: number): Promise<void>;
  drop(issue: number): Promise<void>;
}

/** The repository's history, in a mirror that only the orchestrator writes. Commits are named by their full id. */
export interface Repository {
  /** Fetches the base and the issue's branch. */
  fetch(issue: number): Promise<Heads>;
  /** Throws where a workspace of this commit would be incomplete. */
  assertSupported(commit: string): Promise<void>;
  /** Whether the mirror has this commit. */
  has(commit: string): Promise<boolean>;
  /** Whether `ancestor` is `commit` or in its history. */
  contains(commit: string, ancestor: string): Promise<boolean>;
  mergeBase(one: string, other: string): Promise<string>;
  /** What `head` changes since it left `base`, as a patch. `asText` spells out binary files too. */
  diff(base: string, head: string, options?: DiffOptions): Promise<string>;
  /** The paths in that patch; a rename gives both. */
  changedFiles(base: string, head: string): Promise<readonly string[]>;
  /** A merge commit on no branch, or the side that holds the other. Files that conflict are listed, and hold conflict markers. */
  merge(ours: string, theirs: string): Promise<{ commit: string; conflicts: readonly string[] }>;
  /** Those of the changed files that still hold markers written by `merge`. */
  unresolved(base: string, head: string): Promise<readonly string[]>;
  sameTree(one: string, other: string): Promise<boolean>;
  /** The repository's own instructions for agents at that commit: AGENTS.md and CLAUDE.md. */
  guidance(commit: string): Promise<readonly { path: string; text: string }[]>;
  /** Sets the issue's branch on the forge, if it is still at `expected` (or absent). False if someone else moved it. */
  push(issue: number, commit: string, expected: string | undefined): Promise<boolean>;
  workspace(issue: number): Workspace;
  /** Only in a fleet. */
  readonly drafts?: SharedDrafts;
}

/** One issue's files. It is made when first needed, and made again if it was deleted or damaged. */
export interface Workspace {
  readonly directory: string;
  /** Makes the files those of `commit`. Ignored files, and what `setup_command` made, stay; all else goes. */
  checkout(commit: string): Promise<void>;
  /**
   * Saves the files as a commit in the mirror, on a ref that keeps it. A parent in another's history is dropped, and
   * where one parent is left and has the same files, that parent is returned.
   */
  commit(message: string, parents: readonly string[]): Promise<string>;
  /** Saves what was edited since the last `checkout`, on top of it. Undefined if nothing was, or there is no workspace. */
  salvage(): Promise<string | undefined>;
  /** Runs `setup_command`, unless it is unset or has already passed in this workspace for this commit. */
  setup(commit: string, signal: AbortSignal): Promise<CommandResult>;
  /** Runs `check_command` on the files as they are. */
  check(signal: AbortSignal): Promise<CommandResult>;
  /** Runs `teardown_command` and deletes the files. Commits stay in the mirror. */
  remove(): Promise<void>;
}
