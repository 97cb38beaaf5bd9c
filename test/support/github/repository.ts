import type { HostedGit } from "./bare-git.ts";
import type { CheckRun, Comment, Issue, Label, PullIssue, Role, Rules, Status, Suite, WorkflowRun } from "./model.ts";
import { found, invalid, timestamp } from "./model.ts";
import type { Upload } from "./uploads.ts";

/** What all repositories on one server share. */
export interface Site {
  origin: string;
  now(): number;
  nextId(): number;
  /** By name, in lower case. */
  repositories: Map<string, Repository>;
  uploads: Upload[];
}

export interface Push {
  branch: string;
  commit: string;
  by: string;
}

function checkLength(resource: string, body: string) {
  if ([...body].length <= 65_536) return;
  throw invalid(resource, "unprocessable", {
    field: "body",
    message: "Body is too long (maximum is 65536 characters)",
  });
}

/** One repository's state. The routes and the people in tests both change it through these methods. */
export class Repository {
  readonly id: number;
  readonly roles = new Map<string, Role>([
    ["maintainer", "admin"],
    ["pipeline", "write"],
    ["pipeline-app[bot]", "write"],
  ]);
  readonly issues: Issue[] = [];
  readonly labels: Label[] = [];
  readonly suites: Suite[] = [];
  readonly workflowRuns: WorkflowRun[] = [];
  readonly checkRuns: CheckRun[] = [];
  readonly statuses: Status[] = [];
  /** Named as in the API. */
  readonly options = {
    allow_squash_merge: true,
    allow_merge_commit: true,
    allow_rebase_merge: true,
    delete_branch_on_merge: false,
    has_issues: true,
    archived: false,
    private: false,
  };
  /** Both apply to `main`. */
  protection?: Rules;
  ruleset?: Rules;
  /** Commits that count as signed with a key that GitHub knows. */
  verified = new Set<string>();
  branches = new Map<string, string>();
  pushedAt = "";
  readonly pushHooks: ((push: Push) => unknown)[] = [];
  /** Called with the action of each `pull_request` event, and the head that it is about. */
  readonly pullHooks: ((action: string, head: string) => unknown)[] = [];
  /** Called with the new, queued attempt of a job. */
  rerunHook?: (job: CheckRun) => unknown;
  /** Told of each change that GitHub would send a webhook for. */
  announce?: (event: string, actor: string, about: { action?: string; issue?: Issue; more?: object }) => void;

  constructor(
    readonly site: Site,
    readonly name: string,
    readonly git: HostedGit,
    files: Record<string, string> = {},
  ) {
    this.id = site.nextId();
    this.setBranch(
      "main",
      this.git.commit(undefined, { "README.md": "# Shop\n", ...files }, "maintainer"),
      "maintainer",
    );
  }

  now = () => timestamp(this.site.now());
  role = (login: string): Role => this.roles.get(login) ?? (this.options.private ? "none" : "read");
  canWrite = (login: string) => ["admin", "write"].includes(this.role(login));
  issue = (number: number | string | undefined) => found(this.issues[Number(number) - 1]);
  pulls = () => this.issues.filter((issue): issue is PullIssue => issue.pull !== undefined);
  pull = (number: number | string | undefined) => found(this.pulls().find((pull) => pull.number === Number(number)));
  findLabel = (name = "") => this.labels.find((label) => label.name.toLowerCase() === name.toLowerCase());

  record(issue: Issue, event: string, actor: string, details: object = {}) {
    issue.updated = this.now();
    issue.events.push({ id: this.site.nextId(), event, actor, created: issue.updated, details });
    if (event === "merged" || event === "head_ref_deleted") return;
    this.#changed(issue, event.replace("renamed", "edited"), actor);
  }

  #changed(issue: Issue, action: string, actor: string) {
    this.announce?.(issue.pull ? "pull_request" : "issues", actor, { action, issue });
    if (issue.pull) for (const hook of this.pullHooks) hook(action, issue.pull.head);
  }

  createIssue(author: string, title: string, body: string, pull?: Issue["pull"]) {
    if (!title.trim()) throw invalid("Issue", "missing_field", { field: "title" });
    if ([...title].length > 256) throw invalid("Issue", "invalid", { field: "title", message: "title is too long" });
    checkLength("Issue", body);
    const issue: Issue = {
      ...{ id: this.site.nextId(), number: this.issues.length + 1, author, title, body, pull },
      ...{ state: "open", stateReason: null, labels: [], comments: [], events: [], blockedBy: [] },
      ...{ created: this.now(), updated: this.now(), closed: null },
    };
    this.issues.push(issue);
    this.#changed(issue, "opened", author);
    return issue;
  }

  edit(issue: Issue, actor: string, { title, body }: { title?: string; body?: string }) {
    if (body !== undefined && body !== issue.body) {
      checkLength("Issue", body);
      Object.assign(issue, { body, updated: this.now(), lastEdit: { at: this.now(), by: actor } });
      this.#changed(issue, "edited", actor);
    }
    if (title === undefined || title === issue.title) return;
    const rename = { from: issue.title, to: title };
    issue.title = title;
    this.record(issue, "renamed", actor, { rename });
  }

  setState(issue: Issue, actor: string, state: Issue["state"], reason = "completed") {
    if (issue.state === state) return;
    issue.state = state;
    issue.closed = state === "closed" ? this.now() : null;
    issue.stateReason = state === "closed" ? reason : "reopened";
    this.record(issue, state === "closed" ? "closed" : "reopened", actor, { state_reason: issue.stateReason });
  }

  createLabel(name: string, color = "ededed", description: string | null = null) {
    if (this.findLabel(name)) throw invalid("Label", "already_exists", { field: "name" });
    if (name.length > 50) throw invalid("Label", "invalid", { field: "name" });
    if (!/^[\da-f]{6}$/i.test(color)) throw invalid("Label", "invalid", { field: "color" });
    if (description && description.length > 100) throw invalid("Label", "invalid", { field: "description" });
    const label = { id: this.site.nextId(), name, color, description };
    this.labels.push(label);
    return label;
  }

  addLabel(issue: Issue, actor: string, name: string) {
    const label = this.findLabel(name) ?? this.createLabel(name);
    if (issue.labels.includes(label)) return;
    issue.labels.push(label);
    this.record(issue, "labeled", actor, { label: { name: label.name, color: label.color } });
  }

  removeLabel(issue: Issue, actor: string, name?: string) {
    const label = found(
      issue.labels.find((other) => other === this.findLabel(name)),
      "Label does not exist",
    );
    issue.labels = issue.labels.filter((other) => other !== label);
    this.record(issue, "unlabeled", actor, { label: { name: label.name, color: label.color } });
  }

  /** Posts a comment, or replaces the text of `existing`. */
  comment(issue: Issue, author: string, body: string, existing?: Comment) {
    if (!body.trim())
      throw invalid("IssueComment", "unprocessable", { field: "body", message: "Body cannot be blank" });
    checkLength("IssueComment", body);
    issue.updated = this.now();
    const comment = existing ?? { id: this.site.nextId(), author, body, created: issue.updated, updated: "" };
    Object.assign(comment, { body, updated: issue.updated });
    if (!existing) issue.comments.push(comment);
    const more = { comment: { id: comment.id, body } };
    this.announce?.("issue_comment", author, { action: existing ? "edited" : "created", issue, more });
    return comment;
  }

  deleteComment(issue: Issue, actor: string, comment: Comment) {
    issue.comments = issue.comments.filter((other) => other !== comment);
    issue.updated = this.now();
    const more = { comment: { id: comment.id, body: comment.body } };
    this.announce?.("issue_comment", actor, { action: "deleted", issue, more });
  }

  /** Whether GitHub moves the issue's `updated_at` for this is not documented. Here it does. */
  setBlocked(issue: Issue, blocked: boolean, number: number, name = this.name) {
    const repo = found(this.site.repositories.get(name.toLowerCase()));
    const blocker = repo.issue(number);
    issue.blockedBy = issue.blockedBy.filter((other) => other.issue !== blocker);
    if (blocked) issue.blockedBy.push({ repo, issue: blocker });
    issue.updated = this.now();
  }

  setBranch(branch: string, commit: string | undefined, by: string) {
    this.git.setRef(`refs/heads/${branch}`, commit);
    this.noticePushes(by);
  }

  /** Brings pull requests up to date with the branches, and runs the hooks. */
  noticePushes(by: string) {
    const before = this.branches;
    this.branches = this.git.branches();
    this.pushedAt = this.now();
    for (const issue of this.pulls().filter(({ state }) => state === "open")) {
      const head = this.branches.get(issue.pull.branch);
      if (!head) this.setState(issue, by, "closed");
      if (!head || head === issue.pull.head) continue;
      Object.assign(issue.pull, { head, baseCommit: this.branches.get(issue.pull.base), queuedBy: undefined });
      this.git.setRef(`refs/pull/${issue.number}/head`, head);
      issue.updated = this.now();
      this.#changed(issue, "synchronize", by);
    }
    for (const [branch, commit] of this.branches) {
      if (before.get(branch) !== commit) for (const hook of this.pushHooks) hook({ branch, commit, by });
    }
  }
}
