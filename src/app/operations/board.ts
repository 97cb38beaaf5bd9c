import type { IssueHeader } from "../../domain/issue.ts";
import type { Summary } from "../../domain/journal/summary.ts";
import { earliestStage } from "../../domain/labels.ts";
import { scopes } from "../../domain/rules/problems.ts";
import { dayOf } from "../../domain/rules/spending.ts";
import type { ForgeSettings } from "../../domain/settings.ts";
import { isActive } from "../../pipeline/pauses.ts";
import { type OpenProblem, openProblems } from "../../pipeline/problems/list.ts";
import type { SummaryRow } from "../../ports/store.ts";
import { gather, type Installation } from "../wiring/installation.ts";
import type { Project } from "../wiring/project.ts";
import { waitByLabel } from "./status.ts";

/** One issue on the board. Times are milliseconds since the epoch. */
export type Card = Omit<SummaryRow, "holdsPullRequest" | "restsAt" | "vouched" | "problem">;

export interface Pauses {
  /** `scope` is `all`, `provider:NAME`, `setup:REPO` or `budget`. With no `until`, only a person ends it. */
  pauses: readonly { scope: string; reason: string; until?: number }[];
  spentTodayUsd: number;
  dailyBudgetUsd: number;
}

/** What holds up more than one issue. */
export interface Overview extends Pauses {
  /** Those that need a person, as in the inbox. One that causes a pause has the same `scope`. */
  problems: readonly OpenProblem[];
  /** Set while the settings' files differ from the settings in force. */
  settingsWarning: string | null;
}

export interface Board {
  repos: readonly { name: string; forge: ForgeSettings["kind"] }[];
  /** Unfinished issues, and the latest of those finished in the last week. */
  cards: readonly Card[];
  overview: Overview;
}

/** A repository's open issues as the watcher last saw them, so that no page costs the forge a request. */
export type Backlog = (repo: string) => readonly IssueHeader[];

const WEEK_MS = 7 * 86_400_000;
const FINISHED_SHOWN = 50;

export async function board(installation: Installation, backlog: Backlog): Promise<Board> {
  return {
    repos: installation.projects.map(({ name, settings }) => ({ name, forge: settings.forge.kind })),
    cards: await gather(installation, (project) => cardsOf(project, backlog)),
    overview: await overview(installation),
  };
}

export async function cardsOf(project: Project, backlog: Backlog): Promise<Card[]> {
  const rows = await project.store.journals.summaries(project.name, project.clock.now() - WEEK_MS, FINISHED_SHOWN);
  return [...rows.map(cardOf), ...unseen(project, rows, backlog(project.name))];
}

export function cardOf({
  holdsPullRequest: _held,
  restsAt: _rests,
  vouched: _vouched,
  problem: _problem,
  ...card
}: SummaryRow): Card {
  return card;
}

/** Issues that were already waiting for a person when they were first seen have a label, and no journal. */
function unseen({ name: repo, settings }: Project, rows: readonly SummaryRow[], open: readonly IssueHeader[]): Card[] {
  const known = new Set(rows.map(({ number }) => number));
  return open.flatMap(({ number, title, state, labels, updatedAt }) => {
    const stage = earliestStage(settings.label_prefix, labels) ?? null;
    const waiting: Summary["waiting"] = waitByLabel(stage, false);
    if (known.has(number) || !waiting || state === "closed") return [];
    const nothing = { activity: null, costUsd: null, unpricedTokens: 0, runs: 0, pullRequest: null, finishedAt: null };
    const family = { parent: null, children: [] };
    return [
      {
        repo,
        number,
        title,
        state,
        stage,
        labels: [...labels],
        waiting,
        startedAt: updatedAt,
        updatedAt,
        ...nothing,
        ...family,
      },
    ];
  });
}

export async function overview(installation: Installation): Promise<Overview> {
  return {
    ...(await pausesOf(installation)),
    problems: await problemsOf(installation),
    settingsWarning: installation.source.warning ?? null,
  };
}

export function problemsOf({ store, projects, clock }: Installation): Promise<OpenProblem[]> {
  return openProblems(
    store,
    projects.map(({ name }) => name),
    clock.now(),
  );
}

export async function pausesOf({
  store,
  settings,
  clock,
}: Pick<Project, "store" | "settings" | "clock">): Promise<Pauses> {
  const day = dayOf(clock.now());
  const spentTodayUsd = await store.journals.spent(day);
  const dailyBudgetUsd = settings.max_daily_cost_usd;
  const pauses = (await store.pauses.list())
    .filter((pause) => isActive(pause, clock.now()))
    .map(({ scope, reason, until }) => ({ scope, reason, until }));
  const spent = {
    scope: scopes.budget(),
    reason: "Today's budget is spent. Raise max_daily_cost_usd in the settings to go on now.",
    until: day.end,
  };
  return { pauses: spentTodayUsd >= dailyBudgetUsd ? [...pauses, spent] : pauses, spentTodayUsd, dailyBudgetUsd };
}
