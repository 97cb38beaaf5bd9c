import type { Attachment, IssueText } from "../domain/attachments.ts";
import type { Branches } from "../domain/branches.ts";
import type {
  Issue,
  IssueHeader,
  NewAttachment,
  NewIssue,
  PullRequest,
  PullRequestDetails,
  PullRequestText,
} from "../domain/issue.ts";
import type { MergeMethod } from "../domain/settings.ts";
import type { ForgeServer } from "./forge-server.ts";

export interface MergeRequest {
  pullRequest: number;
  /** Nothing but this commit may be merged. */
  head: string;
  /** The commit that the change was checked against. A forge that can, refuses any other. */
  base: string;
  /** It may be merged into no other branch. */
  baseBranch: string;
  /** Unset, `squash` where the repository allows it. */
  method: MergeMethod | undefined;
  title: string;
  message: string;
  /** What allowed the merge is too old to act on after this, so a server is no longer asked: the answer is `moved`. */
  deadline: number;
}

export type MergeResult =
  | { kind: "merged" }
  | { kind: "queued" }
  /** The head or the base is no longer the commit named: read them again. */
  | { kind: "moved" }
  /** Not now. `reason` tells a person what is in the way and what to do about it. */
  | { kind: "refused"; reason: string };

/** What a forge offers that can land several pull requests in one move of the base. */
export interface BatchMerger {
  /** Why nothing could be merged into this pull request's base now, if there is a reason. */
  readObstacle(pullRequest: number): Promise<string | undefined>;
  /** Merges all of them in order or none, and only if that gives this tree. Each names the same `base`. */
  merge(requests: readonly MergeRequest[], tree: string): Promise<MergeResult>;
}

export interface Changes {
  issues: readonly IssueHeader[];
  cursor: string;
}

export interface ListedAttachment extends Attachment {
  /** In bytes, where the forge tells without a download. */
  size?: number;
}

export interface IssueWriter {
  /** Files them in order and returns their numbers. Where the forge can, it files all or none. */
  createIssues(issues: readonly NewIssue[]): Promise<readonly number[]>;
  editIssue(number: number, edit: { title?: string; body?: string }): Promise<void>;
  closeIssue(number: number, reason: "completed" | "not_planned"): Promise<void>;
  reopenIssue(number: number): Promise<void>;
  /** Labels are created as needed. Adding one that is there, or removing one that is not, does nothing. */
  addLabels(number: number, labels: readonly string[]): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  /** Returns the comment's id. */
  createComment(number: number, body: string, attachments?: readonly NewAttachment[]): Promise<number>;
  editComment(number: number, id: number, body: string): Promise<void>;
}

/**
 * Where issues and pull requests live. On a remote forge, whatever lists, reads or writes an issue does so for a pull
 * request too. A write is sent once; the pipeline reads before it tries one again.
 */
export interface Forge extends IssueWriter {
  /** Absent on the local forge, which has no checks, reviews or protection of its own. */
  readonly server?: ForgeServer;
  /** Only on the local forge. */
  readonly batches?: BatchMerger;
  /** Called as `run` starts. A server gets the pipeline's labels; the local forge repairs what a power cut left. */
  prepare?(): Promise<void>;
  /** The account that the pipeline writes as. */
  self(): Promise<string>;
  /** Throws where the look-up fails. */
  canWrite(login: string): Promise<boolean>;

  /**
   * The issues that changed since `cursor`, and the cursor to pass next time. With no cursor: every open issue.
   * It may name too many, never too few, and is cheap when nothing has changed.
   */
  changes(cursor: string | undefined): Promise<Changes>;
  /** Open issues, and closed ones updated at or after `closedSince`, by rising number. */
  listIssues(closedSince: number): Promise<readonly IssueHeader[]>;
  readIssue(number: number): Promise<Issue | undefined>;
  /** The files of these texts of the issue, each once, in the texts' order. On GitHub, texts with no link cost no request. */
  listAttachments(number: number, texts: readonly IssueText[]): Promise<readonly ListedAttachment[]>;

  /** The branch's open pull request, or else its latest. `base` is what it targets, if not the default branch. */
  findPullRequest(branch: string, base?: string): Promise<PullRequest | undefined>;
  readPullRequest(number: number): Promise<PullRequestDetails>;
  /** Opens one for the pushed branch, unless one is open already. */
  ensurePullRequest(branches: Branches, text: PullRequestText): Promise<PullRequest>;
  /** Leaves alone what is not given. */
  editPullRequest(number: number, edit: Partial<PullRequestText & { base: string }>): Promise<void>;
  /** Asking again for a merge that has happened answers `merged`. */
  merge(request: MergeRequest): Promise<MergeResult>;
  /** Deletes the branch if it is still at `head`. */
  deleteBranch(branch: string, head: string): Promise<void>;
}
