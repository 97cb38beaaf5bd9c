import type { IssueState, RecordedPlan, Understanding } from "../journal/state.ts";
import { summarise } from "../journal/summary.ts";
import { describeLeftOut } from "../people/outsiders.ts";
import { checklist } from "../rules/epic.ts";
import { describeGate } from "../rules/gate.ts";
import { describeCost } from "../rules/spending.ts";
import type { Place } from "../rules/stages.ts";
import { bullets, codeSpan, oneLine, paragraphs } from "./format.ts";
import { proofMarkdown } from "./proof-text.ts";
import { sanitize } from "./sanitize.ts";
import { DIRECTION_SOURCES, directionLine } from "./story.ts";

const HEADLINES: Readonly<Record<Place, string>> = {
  triage: "in triage",
  plan: "planning",
  implement: "implementing",
  review: "in review",
  hitl: "needs a person",
  parked: "parked until the author replies",
  epic: "epic under way",
  merged: "merged",
  closed: "closed without a change",
  outside: "taken out of the pipeline",
};

/** The one comment that the pipeline keeps up to date on an issue. */
export function statusComment(state: IssueState): string {
  const { runs, change } = state;
  const { brief, direction } = state.understanding;
  const { gate, missingHelp, plan } = state.planning;
  const stopped = !state.open && !state.stay.reopens && state.place !== "merged" && state.place !== "closed";
  const { waiting } = summarise(state);
  // Each edit here costs a request, and every change waits for these.
  const isRoutine = waiting?.for === "checks" || waiting?.for === "train";
  const facts = [
    waiting && (!isRoutine || state.stay.problem?.needsPerson) && `**Waiting:** ${waiting.detail}`,
    change.revert && `**Revert** of pull request ${change.revert.pullRequest}, as ${change.revert.by} asked`,
    gate && `**Gate:** ${describeGate(gate)}. ${gate.reasons.join(" ")}`,
    ...missingHelp.map(({ helper, reason }) => `**Missing:** ${helper} failed. ${oneLine(reason)}`),
    state.settingLabels.length > 0 &&
      `**Settings by label:** ${state.settingLabels.map(codeSpan).join(", ")}${state.labelBase ? `, so its base is ${codeSpan(state.labelBase)}` : ""}`,
    ...state.ignoredLabels.map(
      (label) => `**Left out:** the settings of the label ${codeSpan(label)}, until a trusted person applies it anew.`,
    ),
    ...state.attachments.leftOut.map(({ name, reason }) => `**Left out:** ${codeSpan(name)}. ${reason}`),
    state.commentsLeftOut.length > 0 && `**Left out:** ${describeLeftOut(state.commentsLeftOut)}`,
    state.parent && `**Part of:** #${state.parent.number}`,
    direction && `**Direction** (${DIRECTION_SOURCES[direction.source]}): ${directionLine(direction, 600)}`,
    change.pullRequest &&
      !state.adopted &&
      `**Pull request:** ${change.pullRequest.number} (${change.pullRequest.state})`,
    change.proof && `**Proof** of ${change.proof.commit.slice(0, 7)}:\n${bullets(proofMarkdown(change))}`,
    runs.length > 0 && `**Cost:** ${describeCost(runs)}`,
  ];
  return paragraphs(
    `### HydraFlow: ${stopped ? `stopped, as the ${state.adopted ? "pull request" : "issue"} was closed` : HEADLINES[state.place]}`,
    sanitize(bullets(facts.filter((fact) => typeof fact === "string"))),
    state.epic && sanitize(checklist(state.epic)),
    brief && folded("Brief", sanitize(briefText(brief))),
    plan && folded("Plan", sanitize(planText(plan))),
  );
}

/** Each edit costs requests, so details such as the cost wait for the next move, or the next change in what is awaited. */
export function isWorthEditing(posted: string, current: string, { stay }: IssueState): boolean {
  const gist = (text: string): string =>
    text.match(/^(<!-- hydraflow:|###|- \*\*(?:Waiting|Left out|Settings)|- \[).*/gm)?.join() ?? "";
  return posted.trim() !== current.trim() && (stay.forgeBehind || gist(posted) !== gist(current));
}

function briefText({ brief, openFindings }: NonNullable<Understanding["brief"]>): string {
  return paragraphs(
    brief.intent,
    `**Affected area:** ${brief.affected_area}`,
    section("Acceptance criteria", brief.acceptance_criteria),
    section("Opportunities", brief.opportunities),
    section("Open questions", brief.open_questions),
    section("Findings that discovery left open", openFindings),
  );
}

export function planText({ plan, concerns }: RecordedPlan): string {
  return paragraphs(
    plan.summary,
    section("Steps", plan.steps),
    section(
      "Child issues",
      plan.outcome === "split" ? plan.sub_issues.map(({ title, body }) => `${title}: ${body}`) : [],
    ),
    section("Acceptance criteria", plan.acceptance_criteria),
    section("Assumptions", plan.assumptions),
    section("Existing tests that must change", (plan.changes_tests ?? []).map(codeSpan)),
    section("Concerns that plan review left open", concerns),
  );
}

export function section(title: string, items: readonly string[]): string | undefined {
  return items.length > 0 ? `**${title}**\n${bullets(items)}` : undefined;
}

export function folded(title: string, text: string): string {
  return `<details><summary>${title}</summary>\n\n${text}\n\n</details>`;
}
