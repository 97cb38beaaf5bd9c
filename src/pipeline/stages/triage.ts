import type { Answer } from "../../domain/answers.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import { missedGuidance } from "../../domain/journal/state.ts";
import type { Hints } from "../../domain/journal/values.ts";
import { HOLDS } from "../../domain/people/holds.ts";
import { addressed } from "../../domain/people/requests.ts";
import type { Outcome } from "../../domain/rules/outcome.ts";
import { bullets, paragraphs } from "../../domain/text/format.ts";
import { sanitize } from "../../domain/text/sanitize.ts";
import type { PromptContext } from "../prompts/context.ts";
import { triagePrompt } from "../prompts/triage.ts";
import type { Backlog, Step } from "../step/step.ts";
import { requireVouching } from "./vouching.ts";

const MAX_OLDER_ISSUES = 100;

/** The issue and its neighbours. A step has all this, and so has a preview, which has no journal. */
type Subject = Pick<Step, "forge" | "settings" | "number" | "state"> & {
  backlog: Pick<Backlog, "openIssues" | "summaryOf">;
  /** Looks up an author who is not known to be trusted. */
  trusts?(login: string): Promise<boolean>;
};

export async function triage(step: Step): Promise<Outcome> {
  const { revision, guidance } = step.state;
  const key = guidance.length === 0 ? `triage-${revision}` : `triage-${revision}-${guidance.length}`;
  const answer = await step.run({ role: "triage", key, prompt: (context) => promptForTriage(step, context) });
  const { verdict, reason } = answer;
  await step.record({ type: "hinted", hints: hintsOf(answer) });

  if (verdict !== "park") await requireVouching(step);
  if (verdict === "ready") return { kind: "move", to: "plan", reason };
  // What was written during the run may be the very facts that it missed.
  if (step.state.revision !== revision || missedGuidance(step.state, key)) return { kind: "again" };
  if (verdict === "park") return park(step, answer);
  const objection = objectionToClosing(step, answer);
  return objection === undefined ? close(answer) : { kind: "move", to: "plan", reason: objection };
}

export async function promptForTriage(issue: Subject, context: PromptContext): Promise<string> {
  return triagePrompt(context, { others: await olderIssues(issue) });
}

export function hintsOf({ clarity_score, needs_discovery, reason }: Answer<"triage">): Hints {
  return { clarityScore: clarity_score, needsDiscovery: needs_discovery, reason };
}

/** Why an issue that triage would close is planned all the same, if it is. */
export function objectionToClosing(
  { number, state }: Pick<Subject, "number" | "state">,
  { duplicate_of: original }: Answer<"triage">,
): string | undefined {
  if (state.reopened) return "Triage would close it, but a person has reopened it.";
  // Two issues must never each be closed in favour of the other.
  if (original !== undefined && original >= number) return "Triage took it for a duplicate, but not of an older issue.";
  return undefined;
}

/** Candidates for a duplicate. An outsider's title is listed only as a trusted person saw it, by labelling it. */
async function olderIssues({ forge, backlog, settings, number, state, trusts }: Subject): Promise<IssueHeader[]> {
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
    const { author } = issue;
    if (known?.vouched) listed.push({ ...issue, title: known.title });
    else if (author !== undefined && (trusted.includes(author) || (await trusts?.(author)))) listed.push(issue);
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
