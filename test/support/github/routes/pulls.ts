import { ACTIONS_LOGIN } from "../accounts.ts";
import { type PullIssue, Refusal } from "../model.ts";
import { commitsOf, inlineOf, merge, mergeableState, openPull, replyInThread, retarget } from "../pulls.ts";
import type { Repository } from "../repository.ts";
import { route } from "../route.ts";
import { authorship, pullView, userView, web } from "../views.ts";
import { listed } from "./issues.ts";

function detailedView(repo: Repository, issue: PullIssue, state: string) {
  const { merged, reviews } = issue.pull;
  return {
    ...pullView(repo, issue),
    ...{ merged: merged !== undefined, merged_by: merged ? userView(merged.by) : null },
    ...{ mergeable: state === "unknown" ? null : state !== "dirty", mergeable_state: state },
    ...{ comments: issue.comments.length, review_comments: reviews.flatMap((review) => review.inline).length },
  };
}

function inlineView(repo: Repository, comment: ReturnType<typeof inlineOf>[number]) {
  const { id, author, body, path, line, created, updated, review, replyTo } = comment;
  return {
    ...{ id, body, path, line, original_line: line, pull_request_review_id: review.id, in_reply_to_id: replyTo },
    ...{ commit_id: review.commit, original_commit_id: review.commit, created_at: created, updated_at: updated },
    diff_hunk: `@@ -0,0 +${line} @@\n+line ${line} of ${path}`,
    ...authorship(repo, author),
  };
}

export const pullRoutes = [
  route("GET ~/pulls", "pull_requests=read", 200, ({ repo, params, page }) => {
    // A `head` without its owner is ignored, and everything is listed.
    const head = params.head?.includes(":") ? params.head : undefined;
    const pulls = listed(repo.pulls(), params).map((issue) => pullView(repo, issue));
    return page(
      pulls.filter((pull) => (!head || pull.head.label === head) && (!params.base || pull.base.ref === params.base)),
    );
  }),
  route("POST ~/pulls", "pull_requests=write", 201, ({ repo, login, body, accounts }) => {
    if (login === ACTIONS_LOGIN && !accounts.actions.mayOpenPullRequests) {
      throw new Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
    }
    return detailedView(repo, openPull(repo, login, body), "unknown");
  }),
  route("GET ~/pulls/{pull_number}", "pull_requests=read", 200, ({ repo, params }) => {
    const issue = repo.pull(params.pull_number);
    return detailedView(repo, issue, mergeableState(repo, issue));
  }),
  route("PATCH ~/pulls/{pull_number}", "pull_requests=write", 200, ({ repo, params, login, body }) => {
    const issue = repo.pull(params.pull_number);
    if (login !== issue.author && !repo.canWrite(login)) throw new Refusal(403, "Must have push access");
    if (body.base) retarget(repo, issue, body.base);
    repo.edit(issue, login, body);
    if (body.state) repo.setState(issue, login, body.state);
    return detailedView(repo, issue, mergeableState(repo, issue));
  }),
  route("PUT ~/pulls/{pull_number}/merge", "contents=write", 200, ({ repo, params, login, body }) => {
    if (!repo.canWrite(login)) throw new Refusal(404, "Not Found");
    const sha = merge(repo, repo.pull(params.pull_number), login, body ?? {});
    return { sha, merged: true, message: "Pull Request successfully merged" };
  }),

  route("GET ~/pulls/{pull_number}/commits", "pull_requests=read", 200, ({ repo, params, page }) =>
    page(commitsOf(repo, repo.pull(params.pull_number))).map((sha) => {
      const verified = repo.verified.has(sha);
      const verification = { verified, reason: verified ? "valid" : "unsigned" };
      return { sha, author: null, committer: null, commit: { verification } };
    }),
  ),
  route("GET ~/pulls/{pull_number}/reviews", "pull_requests=read", 200, ({ repo, params, page }) =>
    page(repo.pull(params.pull_number).pull.reviews).map(({ id, author, state, body, commit, created }) => ({
      ...{ id, state, body, commit_id: commit, submitted_at: created, ...authorship(repo, author) },
      html_url: web(repo, `/pull/${params.pull_number}#pullrequestreview-${id}`),
    })),
  ),
  route("GET ~/pulls/{pull_number}/comments", "pull_requests=read", 200, ({ repo, params, page }) =>
    page(inlineOf(repo.pull(params.pull_number))).map((comment) => inlineView(repo, comment)),
  ),
  route(
    "POST ~/pulls/{pull_number}/comments/{comment_id}/replies",
    "pull_requests=write",
    201,
    ({ repo, params, login, body }) =>
      inlineView(repo, replyInThread(repo, repo.pull(params.pull_number), login, Number(params.comment_id), body.body)),
  ),
  route("POST ~/pulls/{pull_number}/requested_reviewers", "pull_requests=write", 201, ({ repo, params, body }) => {
    const issue = repo.pull(params.pull_number);
    const reviewers: string[] = body.reviewers;
    if (reviewers.some((login) => login === issue.author || !repo.roles.has(login))) {
      throw new Refusal(422, "Reviews may only be requested from collaborators.");
    }
    issue.pull.requestedReviewers = [...new Set([...(issue.pull.requestedReviewers ?? []), ...reviewers])];
    return pullView(repo, issue);
  }),
];
