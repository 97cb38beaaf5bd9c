import type { Answer } from "../../domain/answers.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import { missedGuidance } from "../../domain/journal/state.ts";
import { HOLDS } from "../../domain/people/holds.ts";
import { addressed } from "../../domain/people/requests.ts";
import type { Outcome } from "../../domain/rules/outcome.ts";
import { bullets, paragraphs } from "../../domain/text/format.ts";
import { sanitize } from "../../domain/text/sanitize.ts";
import { triagePrompt } from "../prompts/triage.ts";
import type { Step } from "../step/step.ts";
import { requireVouching } from "./vouching.ts";

const MAX_OLDER_ISSUES = 100;

export async function triage(step: Step): Promise<Outcome> {
  const { revision, guidance } = step.state;
  const key = guidance.length === 0 ? `triage-${revision}` : `triage-${revision}-${guidance.length}`;
  const answer = await step.run({
    role: "triage",
    key,
    prompt: async (context) => triagePrompt(context, { others: await olderIssues(step) }),
  });
  const { verdict, reason, clarity_score: clarityScore, needs_discovery: needsDiscovery } = answer;
  await step.record({ type: "hinted", hints: { clarityScore, needsDiscovery, reason } });

  if (verdict !== "park") await requireVouching(step);
  if (verdict === "ready") return { kind: "move", to: "plan", reason };
  // What was written during the run may be the very facts that it missed.
  if (step.state.revision !== revision || missedGuidance(step.state, key)) return { kind: "again" };
  if (verdict === "park") return park(step, answer);
  if (step.state.reopened) {
    return { kind: "move", to: "plan", reason: "Triage would close it, but a person has reopened it." };
  }
  // Two issues must never each be closed in favour of the other.
  if (answer.duplicate_of !== undefined && answer.duplicate_of >= step.number) {
    return { kind: "move", to: "plan", reason: "Triage took it for a duplicate, but not of an older issue." };
  }
  return close(answer);
}

/** Candidates for a duplicate. An outsider's title is listed only as a trusted person saw it, by labelling it. */
async function olderIssues({ forge, backlog, settings, number, state }: Step): Promise<IssueHeader[]> {
  const older = (await backlog.openIssues())
    .filter((issue) => issue.number < number && !issue.isPullRequest)
    .sort((one, other) => one.number - other.number)
    .slice(-MAX_OLDER_ISSUES);
  if (!forge.server) return older;

  // Only those who are known to be trusted without a look-up, each of which would cost a request.
  const trusted = [await forge.self(), state.owner, ...(settings.human_steering_authorized_users ?? [])];
  const listed: IssueHeader[] = [];
  for (const issue of older) {
    const known = await backlog.summaryOf(issue.number);
    if (known?.vouched) listed.push({ ...issue, title: known.title });
    else if (issue.author !== undefined && trusted.includes(issue.author)) listed.push(issue);
  }
  return listed;
}

function park(step: Step, { reason, questions }: Answer<"triage">): Outcome {
  const notice = paragraphs(
    addressed(step.state.author, "**This needs facts that only you have.**"),
    sanitize(reason),
    sanitize(bullets(questions)),
    HOLDS.author.howToGoOn,
  );
  return { kind: "move", to: "parked", reason, notice };
}

function close({ reason, duplicate_of: original }: Answer<"triage">): Outcome {
  const notice = paragraphs(
    original !== undefined && original > 0 ? `**Closed as a duplicate of #${original}.**` : "**Closed in triage.**",
    sanitize(reason),
    "If that is wrong, reopen the issue and it will be planned.",
  );
  return { kind: "move", to: "closed", reason, notice };
}
