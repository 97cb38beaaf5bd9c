import { BRANCH_PREFIX } from "../../domain/branches.ts";
import type { Issue, PullRequestDetails } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { stageLabel, stageOfLabel } from "../../domain/labels.ts";
import { type PersonsMove, personsMove } from "../../domain/rules/label-history.ts";
import { codeSpan } from "../../domain/text/format.ts";
import { ownComments, withMarker } from "../../domain/text/posting.ts";
import type { Pipeline } from "../pipeline.ts";
import { isOwnedByTrustedBot, mayStartWork } from "./trust.ts";

/** `key` makes sure that each reason is given once. */
interface Refusal {
  key: string;
  why: string;
}

/**
 * The events that begin the journal of a pull request that has been labelled. One that cannot be taken gets no journal:
 * it is told why, and loses the label, which would show it as being worked on.
 */
export async function adopt(pipeline: Pipeline, state: IssueState, issue: Issue): Promise<Event[] | "refused"> {
  const { forge, settings, installation, log } = pipeline;
  const { number } = issue;
  const move = personsMove(state, issue, settings.label_prefix);
  if (!move) return "refused";
  const pull = await forge.readPullRequest(number);
  const refusal = (await refuseBranch(pipeline, pull)) ?? (await refuseLabel(pipeline, issue, move));
  if (!refusal) {
    return [
      { type: "pull_request_adopted" },
      { type: "branched", base: pull.base, head: pull.branch },
      { type: "pull_request", number, state: "open", head: pull.head },
    ];
  }

  const key = `not-taken-${refusal.key}`;
  if (!ownComments(issue.comments, await forge.self()).has(key)) {
    await forge.createComment(
      number,
      withMarker(key, installation, `**I cannot take this pull request.** ${refusal.why}`),
    );
  }
  for (const label of issue.labels)
    if (stageOfLabel(settings.label_prefix, label)) await forge.removeLabel(number, label);
  log.info(`#${number}: This pull request was not taken. ${refusal.why}`);
  return "refused";
}

async function refuseBranch(
  { repository, forge, settings }: Pipeline,
  { fromFork, branch }: PullRequestDetails,
): Promise<Refusal | undefined> {
  if (fromFork) {
    const why =
      "It comes from a fork. I run a pull request's code and push to its branch, so I take only branches of this repository. Push it to one, and label a pull request from there.";
    return { key: "fork", why };
  }
  const bases = [repository.defaultBase, ...Object.values(settings.by_label).map((own) => own.base_branch)];
  if (bases.includes(branch) || branch === (await forge.server?.defaultBranch())) {
    return { key: "base", why: `Its branch is ${codeSpan(branch)}, and I never push unmerged work to that.` };
  }
  const issue = branch.startsWith(BRANCH_PREFIX) && /^\d+$/.exec(branch.slice(BRANCH_PREFIX.length));
  return issue ? { key: "issue", why: `It belongs to #${issue[0]}, so put the label on that issue.` } : undefined;
}

async function refuseLabel(pipeline: Pipeline, issue: Issue, { to, by }: PersonsMove): Promise<Refusal | undefined> {
  const label = codeSpan(stageLabel(pipeline.settings.label_prefix, "review"));
  if (!(by === issue.author && isOwnedByTrustedBot(pipeline, issue)) && !(await mayStartWork(pipeline, by))) {
    const why = `${codeSpan(by)} may not hand it over. Someone with write access can, with the label ${label}, and a bot in \`trusted_bots\` can hand over its own.`;
    return { key: "trust", why };
  }
  return to === "review" ? undefined : { key: "label", why: `The label that hands one over is ${label}.` };
}
