import { UserError } from "../../domain/errors.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import { hasLabel } from "../../domain/labels.ts";
import { buildPreview, type Preview as Figures, type Tried } from "../../domain/report/preview.ts";
import type { Settings } from "../../domain/settings.ts";
import { firstFew } from "../../domain/text/format.ts";
import { type Trying, tryAll } from "../../pipeline/preview/try-all.ts";
import { tightestBudget } from "../../pipeline/step/limits.ts";
import type { Project } from "../wiring/project.ts";
import { watchSecrets } from "../wiring/secrets.ts";
import { readFacts } from "./report.ts";

export type Preview = { repo: string } & Figures;

/** With no numbers, every open issue. An issue must have all the labels. */
export interface Choice {
  numbers: readonly number[];
  labels: readonly string[];
}

export interface Progress extends Pick<Trying, "onStart" | "onEnd"> {
  /** Called before anything is fetched or spent, unless there is no issue to preview. */
  onChosen(work: { repo: string; issues: number; atOnce: number; leftTodayUsd: number }): void;
}

interface PreviewOptions extends Choice {
  /** The installation's settings, whose limits hold beside the repository's. */
  overall: Settings;
  signal: AbortSignal;
  progress: Progress;
}

/** The latest to finish. Older ones say little of today's models and code. */
const PAST_ISSUES = 200;

/** The project must have been opened with a `scratch` folder. */
export async function preview(project: Project, options: PreviewOptions): Promise<Preview> {
  const { name: repo, forge, store, settings, clock } = project;
  const open = (await forge.listIssues(clock.now())).filter(({ state }) => state === "open");
  const chosen = await choose(project, open, options);
  // Read first, so that nothing can fail between paying for the answers and showing them.
  const finished = (await store.journals.summaries(repo, 0, PAST_ISSUES)).filter(
    ({ finishedAt }) => finishedAt !== null,
  );
  const past = await readFacts(store, finished);
  const tried = chosen.length === 0 ? [] : await tryChosen(project, { open, chosen }, options);
  return { repo, ...buildPreview(tried, past, settings) };
}

async function choose(
  project: Project,
  open: readonly IssueHeader[],
  { numbers, labels }: Choice,
): Promise<IssueHeader[]> {
  const issues = open.filter(({ isPullRequest }) => !isPullRequest);
  const isLabelled = (issue: IssueHeader): boolean => labels.every((label) => hasLabel(issue.labels, label));
  if (numbers.length === 0) return issues.filter(isLabelled);

  const named: IssueHeader[] = [];
  for (const number of new Set(numbers)) {
    named.push(issues.find((issue) => issue.number === number) ?? (await requireOpenIssue(project, number)));
  }
  const others = named.filter((issue) => !isLabelled(issue)).map(({ number }) => `#${number}`);
  if (others.length > 0) project.log.warn(`--label leaves out ${firstFew(others, 10)}.`);
  return named.filter(isLabelled);
}

/** A forge's list can lack an issue that was filed a moment ago. */
async function requireOpenIssue({ forge }: Project, number: number): Promise<IssueHeader> {
  const issue = await forge.readIssue(number);
  if (!issue) throw new UserError(`There is no issue ${number}.`);
  if (issue.isPullRequest) throw new UserError(`#${number} is a pull request, and only issues are previewed.`);
  if (issue.state !== "open") throw new UserError(`#${number} is closed, and only open issues are previewed.`);
  return issue;
}

async function tryChosen(
  project: Project,
  { open, chosen }: Record<"open" | "chosen", readonly IssueHeader[]>,
  { overall, signal, progress }: PreviewOptions,
): Promise<Tried[]> {
  const { name: repo, settings } = project;
  const budgeted = { ...project, repo, dailyBudgetUsd: () => overall.max_daily_cost_usd };
  const limits = [settings, overall].flatMap((each) => [each.max_triagers, each.max_concurrent_runs]);
  const atOnce = Math.min(chosen.length, ...limits);
  progress.onChosen({ repo, issues: chosen.length, atOnce, leftTodayUsd: (await tightestBudget(budgeted)).leftUsd });

  // Opened now, so that a sandbox that is required and missing stops the start.
  await project.sandbox();
  const repository = await project.openRepository();
  await repository.assertUsable().catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  const pipeline = { ...budgeted, repository, secrets: watchSecrets(project), backlog: async () => open };
  return tryAll(pipeline, chosen, { ...progress, atOnce, signal });
}
