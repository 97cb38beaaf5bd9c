import type { IssueHeader } from "../../domain/issue.ts";
import { earliestStage } from "../../domain/labels.ts";
import { scopes } from "../../domain/rules/problems.ts";
import { dayOf, describeSpentBudget } from "../../domain/rules/spending.ts";
import { isWorkStage } from "../../domain/rules/stages.ts";
import type { ForgeSettings } from "../../domain/settings.ts";
import type { TrainStatus } from "../../domain/text/train-text.ts";
import { isActive } from "../../pipeline/pauses.ts";
import { type OpenProblem, openProblems } from "../../pipeline/problems/list.ts";
import type { SummaryRow } from "../../ports/store.ts";
import { gather, type Installation } from "../wiring/installation.ts";
import type { Project } from "../wiring/project.ts";
import { waitByLabel } from "./status.ts";
import { activeTrains } from "./trains.ts";

/** One issue on the board. Times are milliseconds since the epoch. */
export type Card = Omit<
  SummaryRow,
  "holdsPullRequest" | "restsAt" | "vouched" | "problem" | "approved" | "reserved" | "landed"
>;

export interface Pauses {
  /** `scope` is `all`, `provider:NAME`, `setup:REPO[:BRANCH]`, `budget[:REPO]`. With no `until`, only a person ends it. */
  pauses: readonly { scope: string; reason: string; until?: number }[];
  spentTodayUsd: number;
  dailyBudgetUsd: number;
}

/** What holds up more than one issue. */
export interface Overview extends Pauses {
  /** The runs that `spentTodayUsd` leaves out, since they reported no cost. */
  unpricedRunsToday: number;
  /** Those that need a person, as in the inbox. One that causes a pause has the same `scope`. */
  problems: readonly OpenProblem[];
  /** Those with somebody in line, or a check running. */
  trains: readonly TrainStatus[];
  /** The repositories that could not be opened, and are not tried again before a restart. */
  unusable: readonly string[];
  /** Set while the settings' files differ from the settings in force. */
  settingsWarning: string | null;
}

export interface Board {
  /** `older` counts the finished issues that are not among the cards. */
  repos: readonly { name: string; forge: ForgeSettings["kind"]; older: number }[];
  /** Unfinished issues, and the latest of those finished in the last week. */
  cards: readonly Card[];
  overview: Overview;
}

/** A repository's open issues as the watcher last saw them, so that no page costs the forge a request. */
export type Backlog = (repo: string) => readonly IssueHeader[];

const WEEK_MS = 7 * 86_400_000;
const FINISHED_SHOWN = 50;

export async function board(installation: Installation, backlog: Backlog): Promise<Board> {
  const overall = await overview(installation);
  const older = new Map<string, number>();
  const cards = await gather(installation, async (project) => {
    const { name, store, clock } = project;
    const onRecord = await store.journals.count(name);
    const rows = await store.journals.summaries(name, clock.now() - WEEK_MS, FINISHED_SHOWN);
    older.set(name, Math.max(0, onRecord - rows.length));
    return cardsOf(project, backlog, rows, overall.problems);
  });
  const repos = installation.projects.map(({ name, settings }) => ({
    name,
    forge: settings.forge.kind,
    older: older.get(name) ?? 0,
  }));
  return { repos, cards, overview: overall };
}

/** The cards of these summaries, and of the open issues that have a stage's label and no journal. */
export function cardsOf(
  project: Project,
  backlog: Backlog,
  rows: readonly SummaryRow[],
  problems: readonly OpenProblem[],
): Card[] {
  const { name } = project;
  const known = new Set(rows.map(({ number }) => number));
  const outage = problems.find(({ scope }) => scope === scopes.repository(name));
  const unseen = backlog(name).flatMap((issue) => (known.has(issue.number) ? [] : unseenCard(project, issue, outage)));
  return [...rows.map(cardOf), ...unseen.filter(({ waiting }) => waiting)];
}

export function cardOf({
  holdsPullRequest: _held,
  restsAt: _rests,
  vouched: _vouched,
  problem: _problem,
  approved: _approved,
  reserved: _reserved,
  landed: _landed,
  ...card
}: SummaryRow): Card {
  return card;
}

/** An issue has no journal if it was already waiting for a person when first seen, or its repository cannot be worked on. */
export function unseenCard({ name: repo, settings }: Project, issue: IssueHeader, outage?: OpenProblem): Card {
  const { number, title, state, labels, updatedAt } = issue;
  const stage = earliestStage(settings.label_prefix, labels) ?? null;
  const heldUp = outage && stage && isWorkStage(stage) ? { for: outage.for, detail: outage.detail } : null;
  return {
    ...{ repo, number, title, state, stage, labels: [...labels] },
    waiting: state === "open" ? (waitByLabel(stage, false) ?? heldUp) : null,
    ...{ activity: null, costUsd: null, unpricedTokens: 0, unpricedRuns: 0, runs: 0 },
    ...{ adopted: issue.isPullRequest === true, reverting: false, pullRequest: null, parent: null, children: [] },
    ...{ startedAt: updatedAt, updatedAt, finishedAt: null },
  };
}

export async function overview(installation: Installation): Promise<Overview> {
  const { store, projects, clock, source } = installation;
  const overall = await pausesOf(installation);
  const tighter = projects.filter(({ settings }) => settings.max_daily_cost_usd < overall.dailyBudgetUsd);
  const own = await Promise.all(tighter.map(async (project) => (await budgetOf(project, project.name)).pauses));
  return {
    ...overall,
    pauses: [...overall.pauses, ...own.flat()],
    unpricedRunsToday: await store.journals.countUnpricedRuns(dayOf(clock.now())),
    problems: await problemsOf(installation),
    trains: await activeTrains(installation),
    unusable: projects.flatMap(({ name, unusable }) => (unusable ? name : [])),
    settingsWarning: source.warning ?? null,
  };
}

export function problemsOf({ store, projects, clock }: Installation): Promise<OpenProblem[]> {
  return openProblems(
    store,
    projects.map(({ name }) => name),
    clock.now(),
  );
}

type Budgeted = Pick<Project, "store" | "settings" | "clock">;

export async function pausesOf(budgeted: Budgeted): Promise<Pauses> {
  const { store, clock } = budgeted;
  const budget = await budgetOf(budgeted);
  const pauses = (await store.pauses.list())
    .filter((pause) => isActive(pause, clock.now()))
    .map(({ scope, reason, until }) => ({ scope, reason, until }));
  return { ...budget, pauses: [...pauses, ...budget.pauses] };
}

/** Today's spending, in one repository or in all, with a pause if it has reached the budget. */
async function budgetOf({ store, settings, clock }: Budgeted, repo?: string): Promise<Pauses> {
  const day = dayOf(clock.now());
  const spentTodayUsd = await store.journals.spent(day, repo);
  const dailyBudgetUsd = settings.max_daily_cost_usd;
  const pause = { scope: scopes.budget(repo), reason: describeSpentBudget(dailyBudgetUsd, repo), until: day.end };
  return { pauses: spentTodayUsd >= dailyBudgetUsd ? [pause] : [], spentTodayUsd, dailyBudgetUsd };
}
