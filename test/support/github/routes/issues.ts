import { found, type Issue, Refusal } from "../model.ts";
import type { Repository } from "../repository.ts";
import { type Call, route } from "../route.ts";
import { htmlOf } from "../uploads.ts";
import { commentView, eventView, issueView, labelView, permissionsView } from "../views.ts";

const mayTriage = ({ repo, login }: Call) => permissionsView(repo, login).triage;
const isSince = (time: string, since?: string) => !since || Date.parse(time) >= Date.parse(since);
const names = (labels: (string | { name: string })[] = []) =>
  labels.map((label) => (typeof label === "string" ? label : label.name));

const withHtml = ({ repo, wantsHtml }: Call, view: { body: string | null }) =>
  wantsHtml ? { ...view, body_html: htmlOf(repo, view.body ?? "") } : view;

function requireTriage(call: Call, unlessAuthor?: string) {
  if (call.login !== unlessAuthor && !mayTriage(call)) throw new Refusal(403, "Must have admin rights to Repository.");
}

export function listed<T extends Issue>(issues: T[], { state = "open", sort, direction = "desc" }: Call["params"]) {
  const rising = issues.filter((issue) => state === "all" || issue.state === state);
  if (sort === "updated") rising.sort((a, b) => a.updated.localeCompare(b.updated));
  return direction === "desc" ? rising.reverse() : rising;
}

const allComments = (repo: Repository) =>
  repo.issues
    .flatMap((issue) => issue.comments.map((comment) => ({ issue, comment })))
    .sort((a, b) => a.comment.id - b.comment.id);
const commentOf = ({ repo, params }: Call) =>
  found(allComments(repo).find(({ comment }) => comment.id === Number(params.comment_id)));

export const issueRoutes = [
  route("GET ~/labels", "issues=read", 200, ({ repo, page }) => page(repo.labels).map(labelView)),
  route("GET ~/labels/{name}", "issues=read", 200, ({ repo, params }) => labelView(found(repo.findLabel(params.name)))),
  route("POST ~/labels", "issues=write", 201, ({ repo, body, login }) => {
    if (!repo.canWrite(login)) throw new Refusal(404, "Not Found");
    return labelView(repo.createLabel(body.name, body.color, body.description));
  }),
  route("PATCH ~/labels/{name}", "issues=write", 200, ({ repo, params, body, login }) => {
    const label = found(repo.canWrite(login) ? repo.findLabel(params.name) : undefined);
    const { new_name: name = label.name, color = label.color, description = label.description } = body;
    return labelView(Object.assign(label, { name, color, description }));
  }),

  route("GET ~/issues", "issues=read", 200, ({ repo, params, page }) => {
    const wanted = params.labels?.split(",").map(repo.findLabel) ?? [];
    const issues = listed(repo.issues, params).filter(
      (issue) =>
        isSince(issue.updated, params.since) &&
        (!params.creator || issue.author === params.creator) &&
        wanted.every((label) => label && issue.labels.includes(label)),
    );
    return page(issues).map((issue) => issueView(repo, issue));
  }),
  route("POST ~/issues", "issues=write", 201, ({ repo, login, body }) => {
    if (!repo.options.has_issues) throw new Refusal(410, "Issues has been disabled in this repository.");
    const issue = repo.createIssue(login, String(body.title), body.body ?? "");
    // Without push access, labels are dropped in silence.
    if (repo.canWrite(login)) for (const name of names(body.labels)) repo.addLabel(issue, login, name);
    return issueView(repo, issue);
  }),

  route("GET ~/issues/comments", "issues=read", 200, ({ repo, params, page }) => {
    const all = allComments(repo).filter(({ comment }) => isSince(comment.updated, params.since));
    if (params.sort === "updated") all.sort((a, b) => a.comment.updated.localeCompare(b.comment.updated));
    if (params.sort && params.direction === "desc") all.reverse();
    return page(all).map(({ issue, comment }) => commentView(repo, issue, comment));
  }),
  route("GET ~/issues/comments/{comment_id}", "issues=read", 200, (call) => {
    const { issue, comment } = commentOf(call);
    return withHtml(call, commentView(call.repo, issue, comment));
  }),
  route("PATCH ~/issues/comments/{comment_id}", "issues=write", 200, (call) => {
    const { issue, comment } = commentOf(call);
    requireTriage(call, comment.author);
    return commentView(call.repo, issue, call.repo.comment(issue, call.login, call.body.body, comment));
  }),
  route("DELETE ~/issues/comments/{comment_id}", "issues=write", 204, (call) => {
    const { issue, comment } = commentOf(call);
    requireTriage(call, comment.author);
    call.repo.deleteComment(issue, call.login, comment);
  }),

  route("GET ~/issues/{issue_number}", "issues=read", 200, (call) =>
    withHtml(call, issueView(call.repo, call.repo.issue(call.params.issue_number))),
  ),
  route("PATCH ~/issues/{issue_number}", "issues=write", 200, (call) => {
    const { repo, login, body } = call;
    const issue = repo.issue(call.params.issue_number);
    requireTriage(call, issue.author);
    if (body.labels) throw new Error("the stand-in does not replace an issue's whole set of labels");
    repo.edit(issue, login, body);
    if (body.state) repo.setState(issue, login, body.state, body.state_reason);
    return issueView(repo, issue);
  }),

  route("GET ~/issues/{issue_number}/labels", "issues=read", 200, ({ repo, params, page }) =>
    page(repo.issue(params.issue_number).labels).map(labelView),
  ),
  route("POST ~/issues/{issue_number}/labels", "issues=write", 200, (call) => {
    const issue = call.repo.issue(call.params.issue_number);
    requireTriage(call);
    for (const name of names(call.body.labels ?? call.body)) call.repo.addLabel(issue, call.login, name);
    return issue.labels.map(labelView);
  }),
  route("DELETE ~/issues/{issue_number}/labels/{name}", "issues=write", 200, (call) => {
    const issue = call.repo.issue(call.params.issue_number);
    requireTriage(call);
    call.repo.removeLabel(issue, call.login, call.params.name);
    return issue.labels.map(labelView);
  }),

  route("GET ~/issues/{issue_number}/comments", "issues=read", 200, ({ repo, params, page }) => {
    const issue = repo.issue(params.issue_number);
    const comments = issue.comments.filter((comment) => isSince(comment.updated, params.since));
    return page(comments).map((comment) => commentView(repo, issue, comment));
  }),
  route("POST ~/issues/{issue_number}/comments", "issues=write", 201, ({ repo, params, login, body }) => {
    const issue = repo.issue(params.issue_number);
    return commentView(repo, issue, repo.comment(issue, login, body.body));
  }),

  route("GET ~/issues/{issue_number}/dependencies/blocked_by", "issues=read", 200, ({ repo, params, login, page }) => {
    const visible = repo.issue(params.issue_number).blockedBy.filter((blocker) => blocker.repo.role(login) !== "none");
    return page(visible).map((blocker) => issueView(blocker.repo, blocker.issue));
  }),

  route("GET ~/issues/{issue_number}/events", "issues=read", 200, ({ repo, params, page }) =>
    page(repo.issue(params.issue_number).events).map((event) => eventView(repo, event)),
  ),
  route("GET ~/issues/{issue_number}/timeline", "issues=read", 200, ({ repo, params, page }) => {
    const issue = repo.issue(params.issue_number);
    const comments = issue.comments.map((comment) => {
      const view = commentView(repo, issue, comment);
      return { ...view, event: "commented", actor: view.user };
    });
    // A review has neither `actor` nor `created_at`.
    const reviews = issue.pull?.reviews.map((review) => {
      const { user, author_association, html_url: href } = commentView(repo, issue, { ...review, updated: "" });
      return {
        ...{ event: "reviewed", id: review.id, node_id: `PRR_${review.id}`, user, author_association },
        ...{ body: review.body || null, state: review.state.toLowerCase(), commit_id: review.commit },
        ...{ submitted_at: review.created, html_url: href, pull_request_url: href },
        _links: { html: { href }, pull_request: { href } },
      };
    });
    const excluded = params.exclude?.split(",") ?? [];
    const all = [...issue.events.map((event) => eventView(repo, event)), ...comments, ...(reviews ?? [])];
    return page(all.filter(({ event }) => !excluded.includes(event)).sort((a, b) => a.id - b.id));
  }),
];
