import type { Plan } from "../../../domain/answers.ts";
import { missedGuidance, missedNews, runInPass } from "../../../domain/journal/state.ts";
import type { Gate } from "../../../domain/journal/values.ts";
import { addressed } from "../../../domain/people/requests.ts";
import { checkSplit } from "../../../domain/rules/epic.ts";
import { isEpicChild, needsShaping } from "../../../domain/rules/gate.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { agentSettingsOfRun } from "../../../domain/settings.ts";
import { oneLine, paragraphs } from "../../../domain/text/format.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import { planText } from "../../../domain/text/status-comment.ts";
import { planPrompt } from "../../prompts/plan.ts";
import { planReviewPrompt } from "../../prompts/plan-review.ts";
import type { Step } from "../../step/step.ts";
import { discover } from "./discover.ts";
import { findingsOf } from "./second-opinion.ts";
import { shape } from "./shape.ts";

const MAX_REVISIONS = 2;

/** What the planner is told in its next round. */
type Notes = Parameters<typeof planPrompt>[1];

/** Runs the planner, round after round, until there is something to act on. */
export async function writePlan(step: Step, gate: Gate): Promise<Outcome> {
  const child = isEpicChild(step.state.labels, step.settings);
  const filedBefore = step.state.epic?.children.some(({ triedAt }) => triedAt !== undefined) === true;
  let notes: Notes = {
    mayDiscover: !gate.discover && !child,
    maySplit: !child && !filedBefore,
    concerns: [],
    exchanges: [],
  };
  let refusedDiscovery = false;
  let revisions = 0;

  for (let round = 0; ; round++) {
    // It names the round's run, and also its request to a person.
    const key = `plan-${round}`;
    const plan = withDeclaration(step, key, await runPlanner(step, key, notes, refusedDiscovery));

    if (plan.outcome === "discover") {
      if (notes.mayDiscover) await discoverOnRequest(step, plan.summary);
      refusedDiscovery = !notes.mayDiscover;
      notes = { ...notes, mayDiscover: false };
    } else if (plan.outcome === "nothing_to_do" && !step.state.reopened) {
      if (!missedNews(step.state, key)) return closeWithAnswer(step, plan.summary);
    } else if (plan.outcome === "blocked" || plan.outcome === "nothing_to_do") {
      notes = { ...notes, exchanges: [...notes.exchanges, askAbout(step, key, plan)] };
    } else {
      const concerns = plan.outcome === "plan" ? await reviewPlan(step, round, plan) : [];
      notes = { ...notes, previous: plan, concerns };
      if (concerns.length > 0 && revisions++ < MAX_REVISIONS) continue;

      const response = step.state.pass.responses[key];
      if (response?.kind === "reply") {
        const objection = { question: "Do you approve the previous plan?", answer: response.text };
        notes = { ...notes, exchanges: [...notes.exchanges, objection] };
        continue;
      }
      // Later guidance reaches the implementer of an approved plan, but never the children of a split.
      if (plan.outcome === "split") await step.confirm();
      const isApproved = response !== undefined && plan.outcome === "plan";
      if (isApproved || !missedGuidance(step.state, key)) return adopt(step, round, { plan, concerns });
    }
  }
}

function runPlanner(step: Step, key: string, notes: Notes, refusedDiscovery: boolean): Promise<Plan> {
  return step.run({
    role: "plan",
    key,
    runsCode: true,
    prompt: (context) => planPrompt(context, notes),
    reject: ({ outcome, sub_issues: children }) => {
      if (outcome === "discover" && refusedDiscovery) return "discovery is not available; plan on stated assumptions";
      if (outcome !== "split") return undefined;
      return notes.maySplit ? checkSplit(children) : "this issue cannot be split again; plan it as one change";
    },
  });
}

/** A plan with no `changes_tests` declares none, unless it is from a `command` agent that has never known of that. */
function withDeclaration({ state, settings }: Step, key: string, plan: Plan): Plan {
  const { kind } = agentSettingsOfRun(settings, "plan", runInPass(state, key)?.fallback);
  const predates = kind === "command" && state.planning.plan?.plan.changes_tests === undefined;
  return predates ? plan : { ...plan, changes_tests: plan.changes_tests ?? [] };
}

async function discoverOnRequest(step: Step, ambiguity: string): Promise<void> {
  await step.record({
    type: "gate_widened",
    helper: "discover",
    reason: `The planner asked for discovery: ${ambiguity}`,
  });
  const brief = await discover(step, ambiguity);
  if (brief && needsShaping(brief)) await shape(step, brief);
}

async function reviewPlan(step: Step, round: number, plan: Plan): Promise<string[]> {
  if (plan.complexity_score <= step.settings.plan_review_min_complexity) return [];
  const judgement = await step.run({
    role: "plan_review",
    key: `plan-review-${round}`,
    prompt: (context) => planReviewPrompt(context, { plan }),
  });
  return findingsOf(judgement);
}

/** Only the last round gets here, so the plan on record is the one that is approved and built. */
async function adopt(
  step: Step,
  round: number,
  { plan, concerns }: { plan: Plan; concerns: string[] },
): Promise<Outcome> {
  await step.record({ type: "planned", plan, concerns });
  if (step.settings.plan_approval === "manual") {
    step.requireApproval(
      { cause: "plan_approval", subject: [round], detail: `The plan needs approval: ${oneLine(plan.summary)}` },
      paragraphs("**This plan needs your approval.**", sanitize(planText({ plan, concerns }))),
    );
  }
  if (plan.outcome === "plan") return { kind: "move", to: "implement", reason: "The plan is ready." };
  await step.append({ type: "split", plan });
  return { kind: "move", to: "epic", reason: `It is split into ${plan.sub_issues.length} issues.` };
}

function closeWithAnswer(step: Step, answer: string): Outcome {
  const notice = paragraphs(addressed(step.state.author, "**This needs no change to the code.**"), sanitize(answer));
  return { kind: "move", to: "closed", reason: answer, notice };
}

/** A planner that would close a reopened issue again has, in effect, a question too. */
function askAbout(step: Step, key: string, { outcome, summary }: Plan): Notes["exchanges"][number] {
  const question =
    outcome === "nothing_to_do"
      ? `This was reopened, yet I find nothing to do. What is missing?\n\n${summary}`
      : summary;
  const response = step.ask(
    { cause: "answer", key, detail: `The planner asks: ${oneLine(question)}` },
    paragraphs("**The planner has a question.**", sanitize(question)),
  );
  return { question, answer: response.kind === "reply" ? response.text : undefined };
}
