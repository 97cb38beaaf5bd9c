export interface Review {
  state: "approved" | "changes" | "commented";
  body?: string;
  inline?: { path: string; line: number; body: string }[];
}

/** Someone who acts through the server's own API or state, never through our adapter. */
export interface Person {
  login: string;
  file(issue: { title: string; body?: string; labels?: string[] }): Promise<number>;
  /** Returns its id. */
  comment(issueOrPull: number, body: string): Promise<number>;
  editComment(issueOrPull: number, id: number, body: string): Promise<void>;
  deleteComment(issueOrPull: number, id: number): Promise<void>;
  /** Gitea keeps no reason, so there `not_planned` adds the label `wontfix`, and `duplicate` its own. */
  close(issueOrPull: number, reason?: "completed" | "not_planned" | "duplicate"): Promise<void>;
  /** With the forge's own dependencies. `repo` is the blocker's, if it is another on the same server. */
  block(issueOrPull: number, blocker: number, repo?: string): Promise<void>;
  unblock(issueOrPull: number, blocker: number, repo?: string): Promise<void>;
  /** To the body, or to a comment. Returns a link to it in Markdown, which on GitHub is also added to that text. */
  attach(issueOrPull: number, name: string, content: string | Uint8Array, comment?: number): Promise<string>;
  edit(issue: number, text: { title?: string; body?: string }): Promise<void>;
  /** Creates the label if need be. */
  label(issue: number, name: string): Promise<void>;
  /** Against `main`. Returns its number. */
  openPull(branch: string, text?: { title?: string; body?: string }): Promise<number>;
  review(pull: number, review: Review): Promise<void>;
  /** Cuts the branch from the base if it is new. Returns the commit. */
  push(branch: string, files: Record<string, string>): Promise<string>;
}

export interface Protection {
  checks?: string[];
  approvals?: number;
  upToDate?: boolean;
}

/** A repository that lasts for one test. Its default branch is `main`, with a README.md. */
export interface RemoteRepository {
  /** The value of `forge:`. */
  settings: { kind: "github" | "gitea"; repo: string; api_url: string };
  /** Of the account `pipeline`, which has write access and is not an admin. */
  token: string;
  /** An admin. */
  maintainer: Person;
  /** Has read access only. */
  outsider: Person;
  tokenOf(login: "maintainer" | "outsider"): string;
  setStatus(commit: string, name: string, state: "pending" | "success" | "failure"): Promise<void>;
  protect(rules: Protection): Promise<void>;
  /** Read-only git on what the server holds. */
  inspect(...gitArgs: string[]): Promise<string>;
}
