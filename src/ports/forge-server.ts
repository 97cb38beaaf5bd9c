import type { Check, Discussion, Protection } from "../domain/pull-request.ts";
import type { Settings } from "../domain/settings.ts";

/** One line of `doctor`. */
export interface Diagnosis {
  level: "ok" | "warning" | "problem";
  subject: string;
  detail: string;
  /** What to do, where it is not `ok`. */
  fix?: string;
}

/** How the pipeline commits and merges, which the base's rules may not allow. */
export type CommitSettings = Pick<Settings, "git" | "merge_method">;

/** What a remote forge has beyond issues and pull requests. Reads are conditional or cached where the forge allows. */
export interface ForgeServer {
  defaultBranch(): Promise<string>;
  /** The `clone_url` that the API reports, and the environment that authenticates git to it with a fresh token. */
  gitAddress(): Promise<{ url: string; env: Record<string, string> }>;
  /** Every credential that has been used so far, so that text can be cleared of them. */
  secrets(): readonly string[];

  /** Whether the title or body was edited after `time`. Where the forge cannot say exactly, its best evidence. */
  editedSince(issue: number, time: number): Promise<boolean>;

  readDiscussion(pullRequest: number): Promise<Discussion>;
  /** False, with nothing posted, if the thread is gone or this account has a review there that it has not submitted. */
  replyInThread(pullRequest: number, thread: string, body: string): Promise<boolean>;
  /** Set where the pull request's first page shows such a reply apart from its thread. */
  readonly showsRepliesApart?: true;
  /** Asks this person to review it again, unless the forge does not allow that. Asking twice does no harm. */
  requestReview(pullRequest: number, login: string): Promise<void>;
  /** The latest result of each check run and commit status on the commit. The `required` ones show whatever started them. */
  readChecks(commit: string, required?: readonly string[]): Promise<readonly Check[]>;
  /** What the rules say of this pull request for a person with no right to bypass them, whatever the token may do. */
  readProtection(pullRequest: number): Promise<Protection>;
  /** Takes the pull request out of the merge queue, if it is in it. Absent on a forge that has none. */
  dequeue?(pullRequest: number): Promise<void>;
  /** Starts these failed checks again, and returns those that it could start. */
  rerun(checks: readonly Check[]): Promise<readonly Check[]>;
  /** The end of a failed check's log, or else whatever the forge says of it. It does not throw. */
  readLog(check: Check): Promise<string>;

  /** What the credentials may do, found out without changing anything. A `problem` is a lack that no issue gets past. */
  checkAccess(): AsyncIterable<Diagnosis>;
  /** That, with the repository's settings and the base's rules. It does not throw. */
  diagnose(base: string | undefined, commits?: CommitSettings): Promise<readonly Diagnosis[]>;
}

/** What a verified webhook is about. It only wakes those issues, which are then read from the forge. */
export interface WebhookHint {
  /** `owner/name`. */
  repo: string;
  issues: readonly number[];
  /** `all` where it concerns a commit, such as a status, and names no pull request. */
  pullRequests: readonly number[] | "all";
}

/** `headers` has lower-case names. `ignored` is a genuine delivery that concerns no issue. */
export type WebhookReader = (
  delivery: { headers: Readonly<Record<string, string | undefined>>; body: Uint8Array },
  secret: string,
) => WebhookHint | "ignored" | "forged";
