/** Names an issue across repositories. */
export interface IssueRef {
  repo: string;
  number: number;
}

/** A file to attach to an issue or a comment. */
export interface NewAttachment {
  name: string;
  bytes: Uint8Array;
  /** The size of a file that was too large to load, whose `bytes` are then empty. Only the local forge is given one. */
  unloadedSize?: number;
}

export interface NewIssue {
  title: string;
  body: string;
  labels: readonly string[];
  attachments?: readonly NewAttachment[];
}

export interface IssueHeader {
  number: number;
  title: string;
  state: "open" | "closed";
  labels: readonly string[];
  /** Milliseconds since the epoch, like every time in the program. */
  updatedAt: number;
  /**
   * Differs whenever the text, state, labels or number of comments does, even within one second,
   * and is the same from a list as from a read. With it, a restart need not read each waiting issue again.
   */
  version?: string;
  commentCount?: number;
  author?: string;
  /** A remote forge numbers, labels and lists pull requests as it does issues. */
  isPullRequest?: true;
}

export interface Comment {
  id: number;
  author: string;
  bot: boolean;
  body: string;
  at: number;
  /** When it was last edited, if it has been. */
  editedAt?: number;
}

/** An issue that the forge's own dependencies say must be done first. */
export interface ForgeBlocker {
  number: number;
  /** `owner/name`, where it is in another repository. */
  repo?: string;
  state: "open" | "closed";
}

/** Stands for all the blockers that the token may not read. To leave them out would merge work before its turn. */
export const HIDDEN_BLOCKER: ForgeBlocker = { number: 0, repo: "(hidden)", state: "open" };

/** Something done to an issue. Ids grow with time within one issue. */
export type HistoryEntry = { id: number; actor: string; at: number } & (
  | { kind: "labelled" | "unlabelled"; label: string }
  | { kind: "closed" | "reopened" }
);

/** An issue as the forge shows it now. Both lists are whole, oldest first. */
export interface Issue extends IssueHeader {
  body: string;
  author: string;
  comments: readonly Comment[];
  history: readonly HistoryEntry[];
  /** Why it was closed, where the forge says. */
  closedAs?: "completed" | "not_planned";
  blockedBy?: readonly ForgeBlocker[];
}

export interface PullRequest {
  number: number;
  state: "open" | "merged" | "closed";
  branch: string;
  head: string;
}

export interface PullRequestText {
  title: string;
  body: string;
}

export interface PullRequestDetails extends PullRequest, PullRequestText {
  /** The branch that it targets. */
  base: string;
  /** Its commits are on no branch of this repository. */
  fromFork: boolean;
  /** Once it is merged, the last commit that this put on the base, where the forge knows it. */
  mergeCommit?: string;
}

export function keyOf({ repo, number }: IssueRef): string {
  return `${repo}#${number}`;
}
