import { results } from "./checks.ts";
import { found, invalid, type MergeMethod, type PullIssue, Refusal, type Review, type Rules } from "./model.ts";
import type { Repository } from "./repository.ts";

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi;
const ALLOWS = { merge: "allow_merge_commit", squash: "allow_squash_merge", rebase: "allow_rebase_merge" } as const;

export const rulesFor = (repo: Repository, branch?: string): Rules[] =>
  branch === "main" ? [repo.protection, repo.ruleset].filter((rules) => rules !== undefined) : [];
const baseTip = (repo: Repository, { pull }: PullIssue) => repo.branches.get(pull.base) ?? pull.baseCommit;

export const commitsOf = (repo: Repository, issue: PullIssue) =>
  repo.git.commitsBetween(baseTip(repo, issue), issue.pull.head);

export function openPull(
  repo: Repository,
  author: string,
  request: { head: string; base: string; title: string; body?: string; draft?: boolean },
) {
  const { base, draft = false } = request;
  const branch = request.head.replace(/^[^:]*:/, "");
  const head = repo.branches.get(branch);
  const baseCommit = repo.branches.get(base);
  if (!head || !baseCommit) throw invalid("PullRequest", "invalid", { field: head ? "base" : "head" });
  if (repo.pulls().some(({ state, pull }) => state === "open" && pull.branch === branch && pull.base === base)) {
    const message = `A pull request already exists for ${repo.name.split("/")[0]}:${branch}.`;
    throw invalid("PullRequest", "custom", { message });
  }
  if (repo.git.contains(baseCommit, head)) {
    throw invalid("PullRequest", "custom", { message: `No commits between ${base} and ${branch}` });
  }
  const pull = { branch, base, head, baseCommit, draft, reviews: [] };
  const { number } = repo.createIssue(author, request.title, request.body ?? "", pull);
  repo.git.setRef(`refs/pull/${number}/head`, head);
  return repo.pull(number);
}

export function retarget(repo: Repository, issue: PullIssue, base: string) {
  const baseCommit = repo.branches.get(base);
  if (!baseCommit || issue.state === "closed") {
    const message = baseCommit
      ? "Cannot change the base branch of a closed pull request."
      : `Proposed base branch '${base}' was not found`;
    throw invalid("PullRequest", "invalid", { field: "base", message });
  }
  Object.assign(issue.pull, { base, baseCommit });
  issue.updated = repo.now();
}

export function addReview(
  repo: Repository,
  issue: PullIssue,
  author: string,
  state: Review["state"],
  body = "",
  comments: { path: string; line: number; body: string; replyTo?: number }[] = [],
) {
  if (author === issue.author && state !== "COMMENTED") throw new Refusal(422, "Can not review your own pull request");
  const created = repo.now();
  const id = repo.site.nextId();
  const inline = comments.map((comment) => ({ ...comment, id: repo.site.nextId(), author, created, updated: created }));
  issue.pull.reviews.push({ id, author, state, body, commit: issue.pull.head, created, inline });
  issue.updated = created;
  repo.announce?.("pull_request_review", author, { action: "submitted", issue });
}

export const inlineOf = ({ pull }: PullIssue) =>
  pull.reviews.flatMap((review) => review.inline.map((comment) => ({ ...comment, review })));

/** A reply is a review of its own, with no summary. Only a thread's first comment takes one. */
export function replyInThread(repo: Repository, issue: PullIssue, author: string, to: number, body: string) {
  const { path, line } = found(inlineOf(issue).find(({ id, replyTo }) => id === to && !replyTo));
  addReview(repo, issue, author, "COMMENTED", "", [{ path, line, body, replyTo: to }]);
  return found(inlineOf(issue).at(-1));
}

/** Only the latest verdict of each person with write access counts, and only where reviews are required. */
export function reviewDecision(repo: Repository, { pull }: PullIssue, rules = rulesFor(repo, pull.base)) {
  const needed = Math.max(0, ...rules.map(({ approvals }) => approvals ?? 0));
  if (needed === 0) return null;
  const counted = pull.reviews.filter(({ state, author }) => state !== "COMMENTED" && repo.canWrite(author));
  const verdicts = [...new Map(counted.map(({ author, state }) => [author, state])).values()];
  if (verdicts.includes("CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  return verdicts.filter((state) => state === "APPROVED").length >= needed ? "APPROVED" : "REVIEW_REQUIRED";
}

function obstacle(repo: Repository, issue: PullIssue, rules: Rules[]) {
  const checks = results(repo, issue.pull.head);
  const missing = rules
    .flatMap((rule) => rule.checks ?? [])
    .find((name) => !checks.some((check) => check.name === name && check.passed));
  if (rules.some((rule) => rule.upToDate) && !repo.git.contains(issue.pull.head, baseTip(repo, issue))) {
    return { state: "behind", message: "Head branch is not up to date with the base branch." };
  }
  if (missing) return { state: "blocked", message: `Required status check "${missing}" is expected.` };
  if (rules.some((rule) => rule.signatures) && !commitsOf(repo, issue).every((sha) => repo.verified.has(sha))) {
    return { state: "blocked", message: "Commits must have verified signatures." };
  }
  if ((reviewDecision(repo, issue, rules) ?? "APPROVED") === "APPROVED") return undefined;
  return { state: "blocked", message: "At least 1 approving review is required by reviewers with write access." };
}

/** The first read after either branch moves only starts the computation, and gets `unknown`. */
export function mergeableState(repo: Repository, issue: PullIssue) {
  const { pull } = issue;
  const pair = `${pull.head} ${baseTip(repo, issue)}`;
  const known = pull.computedFor === pair;
  pull.computedFor = pair;
  if (!known || issue.state === "closed") return "unknown";
  if (!repo.git.mergedTree(baseTip(repo, issue), pull.head)) return "dirty";
  const state = obstacle(repo, issue, rulesFor(repo, pull.base))?.state;
  if (state) return state;
  if (pull.draft) return "draft";
  return results(repo, pull.head).every((check) => check.passed) ? "clean" : "unstable";
}

export interface MergeOrder {
  sha?: string;
  merge_method?: MergeMethod;
  commit_title?: string;
  commit_message?: string;
}

export function enqueue(repo: Repository, issue: PullIssue, login: string, expectedHead?: string) {
  const rules = rulesFor(repo, issue.pull.base);
  if (!rules.some((rule) => rule.mergeQueue)) throw new Refusal(422, "No merge queue found for this branch");
  if (expectedHead && expectedHead !== issue.pull.head) throw new Refusal(422, "Head branch was modified");
  if (issue.pull.queuedBy) throw new Refusal(422, "Pull request is already in the queue");
  if (issue.state === "closed" || issue.pull.draft) throw new Refusal(422, "Pull request is not mergeable");
  const blocked = obstacle(repo, issue, rules);
  if (blocked) throw new Refusal(422, blocked.message);
  issue.pull.queuedBy = login;
}

export function merge(repo: Repository, issue: PullIssue, login: string, order: MergeOrder, byQueue = false) {
  const { pull } = issue;
  const method = order.merge_method ?? "merge";
  if (issue.state === "closed") throw new Refusal(405, "Pull Request is not mergeable");
  if (order.sha && order.sha !== pull.head) {
    throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
  }
  if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");
  if (!repo.options[ALLOWS[method]]) {
    const what = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" }[method];
    throw new Refusal(405, `${what} are not allowed on this repository.`);
  }
  const objection = (rules: Rules[]) =>
    !byQueue && rules.some((rule) => rule.mergeQueue)
      ? "Changes must be made through the merge queue"
      : obstacle(repo, issue, rules)?.message;
  const all = rulesFor(repo, pull.base);
  const refusal = objection(all.filter((rules) => rules.enforceAdmins || repo.role(login) !== "admin"));
  if (refusal) throw new Refusal(405, refusal);
  const bypassed = objection(all) !== undefined;

  const base = baseTip(repo, issue);
  const message = `${order.commit_title ?? `${issue.title} (#${issue.number})`}\n\n${order.commit_message ?? ""}`;
  const commit = repo.git.merge(base, pull.head, method, message, login);
  if (!commit) throw new Refusal(405, "Pull Request is not mergeable");
  Object.assign(pull, { queuedBy: undefined, merged: { at: repo.now(), by: login, commit, method, bypassed } });
  repo.record(issue, "merged", login, { commit_id: commit });
  repo.setState(issue, login, "closed");
  repo.setBranch(pull.base, commit, login);
  if (repo.options.delete_branch_on_merge) repo.setBranch(pull.branch, undefined, login);

  const text = pull.base === "main" ? `${issue.body}\n${repo.git.messagesBetween(base, commit)}` : "";
  for (const [, number] of text.matchAll(CLOSING)) {
    const linked = repo.issues[Number(number) - 1];
    if (linked) repo.setState(linked, login, "closed");
  }
  return commit;
}
