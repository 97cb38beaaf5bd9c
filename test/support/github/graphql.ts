import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type Caller, requirePermission } from "./accounts.ts";
import { found, type Issue, type PullIssue, Refusal } from "./model.ts";
import { enqueue, mergeableState, reviewDecision, rulesFor } from "./pulls.ts";
import type { Repository } from "./repository.ts";

const tools = createRequire(new URL("../../tools/package.json", import.meta.url));
const SCHEMA = new URL("../../tools/node_modules/@octokit/graphql-schema/schema.graphql", import.meta.url);

/** It is slow to build, so the servers of one process share it. */
let schema: unknown;

const actor = (login: string) => ({
  __typename: login.endsWith("[bot]") ? "Bot" : "User",
  login: login.replace("[bot]", ""),
});

function issueNode(issue: Issue) {
  const renames = issue.events.filter(({ event }) => event === "renamed");
  return {
    ...{ __typename: "Issue", id: `I_${issue.id}`, number: issue.number, title: issue.title, body: issue.body },
    ...{ state: issue.state.toUpperCase(), createdAt: issue.created, updatedAt: issue.updated },
    author: actor(issue.author),
    lastEditedAt: issue.lastEdit?.at ?? null,
    editor: issue.lastEdit ? actor(issue.lastEdit.by) : null,
    timelineItems({ itemTypes, last, since }: { itemTypes?: string[]; last?: number; since?: string }) {
      if (itemTypes?.join() !== "RENAMED_TITLE_EVENT") throw new Error("only RENAMED_TITLE_EVENT is modelled");
      const nodes = renames
        .filter(({ created }) => !since || Date.parse(created) >= Date.parse(since))
        .map((event) => ({ __typename: "RenamedTitleEvent", createdAt: event.created, actor: actor(event.actor) }));
      return { totalCount: nodes.length, nodes: last ? nodes.slice(-last) : nodes };
    },
  };
}

function refNode(repo: Repository, name: string) {
  const rules = name === "main" ? repo.protection : undefined;
  const rule = rules && {
    requiredApprovingReviewCount: rules.approvals ?? 0,
    requiredStatusCheckContexts: rules.checks ?? [],
    requiresSignatures: rules.signatures ?? false,
  };
  return { name, refUpdateRule: rule ?? null };
}

const hasQueue = (repo: Repository, branch: string) => rulesFor(repo, branch).some((rules) => rules.mergeQueue);
const queueEntry = ({ id, pull }: PullIssue) =>
  pull.queuedBy ? { id: `MQE_${id}`, state: "QUEUED", position: 1 } : null;

function pullNode(repo: Repository, issue: PullIssue) {
  const { pull } = issue;
  let state: string | undefined;
  const status = () => {
    state ??= mergeableState(repo, issue);
    return state;
  };
  return {
    ...issueNode(issue),
    ...{ __typename: "PullRequest", id: `PR_${issue.id}`, state: pull.merged ? "MERGED" : issue.state.toUpperCase() },
    ...{ merged: !!pull.merged, isDraft: pull.draft, headRefOid: pull.head, headRefName: pull.branch },
    ...{ baseRefName: pull.base, baseRef: refNode(repo, pull.base), autoMergeRequest: null },
    ...{ isMergeQueueEnabled: hasQueue(repo, pull.base), isInMergeQueue: !!pull.queuedBy },
    mergeQueueEntry: queueEntry(issue),
    reviewDecision: reviewDecision(repo, issue),
    reviewThreads({ first }: { first?: number }) {
      const threads = pull.reviews.flatMap((review) => review.inline).map(() => ({ isResolved: false }));
      return { totalCount: threads.length, nodes: threads.slice(0, first) };
    },
    mergeStateStatus: () => status().toUpperCase(),
    mergeable: () => ({ unknown: "UNKNOWN", dirty: "CONFLICTING" })[status()] ?? "MERGEABLE",
  };
}

function repositoryNode(repo: Repository) {
  return {
    issue: ({ number }: { number: number }) =>
      issueNode(found(repo.issue(number).pull ? undefined : repo.issue(number))),
    pullRequest: ({ number }: { number: number }) => pullNode(repo, repo.pull(number)),
    issueOrPullRequest: ({ number }: { number: number }) =>
      repo.issue(number).pull ? pullNode(repo, repo.pull(number)) : issueNode(repo.issue(number)),
    mergeQueue: ({ branch = "main" }) => (hasQueue(repo, branch) ? { id: `MQ_${repo.id}` } : null),
    ref: ({ qualifiedName = "" }) => refNode(repo, qualifiedName.replace("refs/heads/", "")),
  };
}

/** Runs queries against GitHub's published schema. An invalid query, or a field not modelled here, is a violation. */
export function createGraphql(repositories: Map<string, Repository>, violations: string[]) {
  function rootFor(caller: Caller) {
    const visible = [...repositories.values()].filter((repo) => repo.role(caller.login) !== "none");
    return {
      viewer: { login: caller.login },
      repository: ({ owner = "", name = "" }) =>
        repositoryNode(found(visible.find((repo) => repo.name === `${owner}/${name}`))),
      dequeuePullRequest({ input }: { input: { id: string } }) {
        requirePermission(caller, "contents=write");
        const issue = found(visible.flatMap((repo) => repo.pulls()).find(({ id }) => `PR_${id}` === input.id));
        issue.pull.queuedBy = undefined;
        return { clientMutationId: null };
      },
      enqueuePullRequest({ input }: { input: { pullRequestId: string; expectedHeadOid?: string } }) {
        requirePermission(caller, "contents=write");
        const pulls = visible.flatMap((repo) => repo.pulls().map((issue) => ({ repo, issue })));
        const { repo, issue } = found(pulls.find(({ issue }) => `PR_${issue.id}` === input.pullRequestId));
        if (!repo.canWrite(caller.login)) throw new Refusal(403, "Must have push access.");
        enqueue(repo, issue, caller.login, input.expectedHeadOid);
        return { clientMutationId: null, mergeQueueEntry: queueEntry(issue) };
      },
    };
  }

  return (caller: Caller, { query, variables }: { query: string; variables?: object }) => {
    const { buildSchema, graphqlSync } = tools("graphql");
    schema ??= buildSchema(readFileSync(SCHEMA, "utf8"), { assumeValid: true, noLocation: true });
    const { data, errors } = graphqlSync({
      ...{ schema, source: query, variableValues: variables, rootValue: rootFor(caller) },
      fieldResolver(source: Record<string, unknown>, args: object, _: unknown, { fieldName }: { fieldName: string }) {
        const field = source[fieldName];
        if (field === undefined) throw new Error(`the stand-in does not model ${fieldName}`);
        return typeof field === "function" ? field(args) : field;
      },
    });
    return {
      data,
      errors: errors?.map(
        ({ message, path, originalError }: { message: string; path: unknown; originalError: unknown }) => {
          if (!(originalError instanceof Refusal)) violations.push(`GraphQL: ${message}`);
          const status = originalError instanceof Refusal ? originalError.status : 422;
          return { message, path, type: { 403: "FORBIDDEN", 404: "NOT_FOUND" }[status] ?? "UNPROCESSABLE" };
        },
      ),
    };
  };
}
