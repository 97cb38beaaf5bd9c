import { type Plan, parseAnswer, type Role } from "../../domain/answers.ts";
import type { InstructionFile } from "../../domain/instructions.ts";
import { headOf, type IssueState } from "../../domain/journal/state.ts";
import type { History } from "../../ports/workspace.ts";
import type { PlannedRun } from "./planned-run.ts";

/** These judge a text and decide nothing about code, so they have no use for the rules of parts that nobody has named. */
const JUDGES_TEXT: readonly Role[] = ["triage", "discover_check", "discover_expand", "shape_check"];

/** The repository's instructions for this run, as the base has them. */
export async function instructionsFor(repository: History, run: PlannedRun): Promise<readonly InstructionFile[]> {
  const focus = { changed: await changedSoFar(repository, run), text: writtenAbout(run.state) };
  const files = await repository.instructions(run.base, focus);
  return JUDGES_TEXT.includes(run.role) ? files.filter(({ relevance }) => relevance !== "other") : files;
}

async function changedSoFar(repository: History, { base, commit, state }: PlannedRun): Promise<readonly string[]> {
  const head = commit ?? headOf(state.change);
  // The journal may name a commit that was lost with a mirror, or that was cut from a base since replaced.
  const isComparable = head && (await repository.has(head)) && (await repository.commonAncestor(base, head));
  return isComparable ? repository.changedFiles(base, head) : [];
}

function writtenAbout(state: IssueState): string {
  const { findings, brief, direction, routeBacks, feedback } = state.understanding;
  const plans = [state.planning.plan?.plan, latestProposal(state)].flatMap((plan) => plan ?? []);
  return [
    ...[state.title, state.body, ...state.comments.map(({ body }) => body), ...state.guidance],
    ...[findings, brief?.brief.affected_area, direction?.text, ...routeBacks, feedback?.text],
    ...plans.flatMap((plan) => [
      plan.summary,
      ...plan.steps,
      ...plan.acceptance_criteria,
      ...(plan.changes_tests ?? []),
    ]),
    ...state.change.remarks.flatMap(({ body, onLine }) => [body, onLine?.path]),
  ].join("\n");
}

/** A plan is recorded only once it has been reviewed, and its reviewer needs the rules too. */
function latestProposal({ runs }: IssueState): Plan | undefined {
  const result = runs.findLast(({ role, end }) => role === "plan" && end?.result.kind === "answer")?.end?.result;
  const parsed = result?.kind === "answer" ? parseAnswer("plan", result.answer) : undefined;
  return parsed?.ok ? parsed.answer : undefined;
}
