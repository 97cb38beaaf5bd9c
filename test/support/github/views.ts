// The state as the REST API shows it. Required fields that mean nothing here are added from the description.
import { crc32 } from "node:zlib";
import { annotationsOf, checksIn, isFinished, stateOfSuite } from "./checks.ts";
import type { CheckRun, Comment, Issue, IssueEvent, Label, PullIssue, Suite, WorkflowRun } from "./model.ts";
import type { Repository } from "./repository.ts";

const LINKS =
  "url html_url avatar_url followers_url following_url gists_url starred_url subscriptions_url organizations_url repos_url events_url received_events_url";
const NOWHERE = "https://github.invalid/";

export const web = (repo: Repository, path = "") => `${repo.site.origin}/${repo.name}${path}`;
export const api = (repo: Repository, path = "") => `${repo.site.origin}/api/v3/repos/${repo.name}${path}`;

export const userView = (login: string) => ({
  ...Object.fromEntries(LINKS.split(" ").map((name) => [name, NOWHERE])),
  ...{ login, id: crc32(login), node_id: `U_${login}`, gravatar_id: "", site_admin: false },
  type: login.endsWith("[bot]") ? "Bot" : "User",
});

export const authorship = (repo: Repository, login: string) => ({
  user: userView(login),
  author_association: repo.roles.has(login) && !login.endsWith("[bot]") ? "COLLABORATOR" : "NONE",
});

export function permissionsView(repo: Repository, login: string) {
  const role = repo.role(login);
  const push = repo.canWrite(login);
  const admin = role === "admin";
  return { admin, maintain: admin, push, triage: push || role === "triage", pull: role !== "none" };
}

export function repositoryView(repo: Repository) {
  const [owner = "", name] = repo.name.split("/");
  return {
    ...{ id: repo.id, node_id: `R_${repo.id}`, name, full_name: repo.name, owner: userView(owner) },
    ...{ url: api(repo), html_url: web(repo), clone_url: web(repo, ".git"), default_branch: "main" },
    ...{ private: repo.options.private, has_issues: repo.options.has_issues, archived: repo.options.archived },
    // A pull request embeds these, so its ETag changes with any push or new issue in the repository.
    ...{ pushed_at: repo.pushedAt, open_issues_count: repo.issues.filter(({ state }) => state === "open").length },
  };
}

export const labelView = (label: Label) => ({
  ...label,
  node_id: `LA_${label.id}`,
  url: NOWHERE,
  default: false,
  archived_at: null,
});

function sharedView(repo: Repository, issue: Issue) {
  return {
    ...{ id: issue.id, number: issue.number, title: issue.title, body: issue.body || null, state: issue.state },
    ...authorship(repo, issue.author),
    node_id: `${issue.pull ? "PR" : "I"}_${issue.id}`,
    html_url: web(repo, `/${issue.pull ? "pull" : "issues"}/${issue.number}`),
    labels: issue.labels.map(labelView),
    ...{ created_at: issue.created, updated_at: issue.updated, closed_at: issue.closed },
  };
}

export function issueView(repo: Repository, issue: Issue) {
  const { pull, number } = issue;
  return {
    ...sharedView(repo, issue),
    url: api(repo, `/issues/${number}`),
    repository_url: api(repo),
    comments: issue.comments.length,
    state_reason: pull ? null : issue.stateReason,
    issue_dependencies_summary: {
      blocked_by: issue.blockedBy.filter((blocker) => blocker.issue.state === "open").length,
      total_blocked_by: issue.blockedBy.length,
    },
    ...(pull && {
      draft: pull.draft,
      pull_request: { url: api(repo, `/pulls/${number}`), merged_at: pull.merged?.at ?? null },
    }),
  };
}

/** As in a list, which leaves out `merged` and `mergeable`. */
export function pullView(repo: Repository, issue: PullIssue) {
  const { pull } = issue;
  const view = repositoryView(repo);
  const side = (ref: string, sha: string) => ({
    ref,
    sha,
    label: `${view.owner.login}:${ref}`,
    repo: view,
    user: view.owner,
  });
  return {
    ...sharedView(repo, issue),
    ...{ url: api(repo, `/pulls/${issue.number}`), draft: pull.draft },
    ...{
      head: { ...side(pull.branch, pull.head), ...(pull.fromFork && { repo: { ...view, id: 0 } }) },
      base: side(pull.base, pull.baseCommit),
    },
    ...{ merged_at: pull.merged?.at ?? null, merge_commit_sha: pull.merged?.commit ?? null },
  };
}

export const commentView = (repo: Repository, issue: Issue, comment: Comment) => ({
  ...{ id: comment.id, node_id: `IC_${comment.id}`, body: comment.body, ...authorship(repo, comment.author) },
  ...{ created_at: comment.created, updated_at: comment.updated },
  url: api(repo, `/issues/comments/${comment.id}`),
  html_url: web(repo, `/issues/${issue.number}#issuecomment-${comment.id}`),
  issue_url: api(repo, `/issues/${issue.number}`),
});

export const eventView = (repo: Repository, { id, event, actor, created, details }: IssueEvent) => ({
  ...{ id, node_id: `E_${id}`, url: api(repo, `/issues/events/${id}`), event, actor: userView(actor) },
  ...{ created_at: created, commit_id: null, commit_url: null, performed_via_github_app: null, ...details },
});

const progressView = (state: string) =>
  isFinished({ state }) ? { status: "completed", conclusion: state } : { status: state, conclusion: null };
const appView = (slug: string) => ({ id: crc32(slug), slug, name: slug, owner: userView("github") });

function checkView(repo: Repository, check: CheckRun) {
  const page = check.run ? `/actions/runs/${check.run.id}/job/${check.id}` : `/runs/${check.id}`;
  return {
    ...{ id: check.id, name: check.name, head_sha: check.commit, html_url: web(repo, page) },
    ...progressView(check.state),
    ...{ started_at: check.started, completed_at: isFinished(check) ? check.started : null },
  };
}

export function jobView(repo: Repository, job: CheckRun) {
  const hasSteps = job.notStarted === undefined && !["queued", "waiting", "skipped"].includes(job.state);
  return {
    ...checkView(repo, job),
    ...{ run_id: job.run?.id, run_attempt: job.attempt, workflow_name: job.run?.name },
    steps: hasSteps ? [{ name: "Set up job", number: 1, status: "completed", conclusion: "success" }] : [],
  };
}

export function checkRunView(repo: Repository, check: CheckRun) {
  const view = checkView(repo, check);
  const annotations_count = annotationsOf(check).length;
  return {
    ...view,
    details_url: view.html_url,
    output: { title: check.summary && check.name, summary: check.summary, text: null, annotations_count },
    check_suite: { id: check.suite.id },
    app: appView(check.suite.app),
  };
}

export function suiteView(repo: Repository, suite: Suite) {
  return {
    ...{ id: suite.id, head_sha: suite.commit, app: appView(suite.app), repository: repositoryView(repo) },
    ...progressView(stateOfSuite(repo, suite)),
    ...{ created_at: suite.created, updated_at: suite.updated },
    latest_check_runs_count: checksIn(repo, suite).length,
  };
}

export function workflowRunView(repo: Repository, run: WorkflowRun) {
  const { id, name, path, event, suite } = run;
  return {
    ...{ id, name, path, event, workflow_id: crc32(path), check_suite_id: suite.id, head_sha: suite.commit },
    ...progressView(stateOfSuite(repo, suite)),
    ...{ run_attempt: run.attempt, run_started_at: run.started, created_at: suite.created, updated_at: suite.updated },
    html_url: web(repo, `/actions/runs/${id}`),
  };
}
