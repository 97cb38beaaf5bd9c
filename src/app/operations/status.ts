import type { Summary } from "../../domain/journal/summary.ts";
import { earliestStage } from "../../domain/labels.ts";
import { DAY_MS, type Spend, spendIn } from "../../domain/rules/spending.ts";
import { isWorkStage, type Stage } from "../../domain/rules/stages.ts";
import type { TrainStatus } from "../../domain/text/train-text.ts";
import { GLOBAL_PAUSE, isPaused } from "../../pipeline/pauses.ts";
import { gather, type Installation } from "../wiring/installation.ts";
import type { Project } from "../wiring/project.ts";
import { activeTrains } from "./trains.ts";
import { mayBeWorking } from "./working.ts";

export interface StatusRow extends Spend {
  repo: string;
  number: number;
  title: string;
  state: "open" | "closed";
  stage: Stage | null;
  labels: readonly string[];
  /** It is somebody else's pull request, and no issue. */
  adopted: boolean;
  /** Its merged change is on the way out again. */
  reverting: boolean;
  waiting: Summary["waiting"];
  activity: Summary["activity"];
}

export async function statusOfAll(
  installation: Installation,
  options: { all: boolean },
): Promise<{ issues: StatusRow[]; trains: TrainStatus[] }> {
  const issues = await gather(installation, async (project) => (await status(project, options)).issues);
  return { issues, trains: await activeTrains(installation) };
}

/** The forge has the last word on title, state and labels, so this is right also while `run` is not running. */
export async function status(project: Project, { all }: { all: boolean }): Promise<{ issues: StatusRow[] }> {
  const { name: repo, forge, store, settings, clock } = project;
  const since = all ? 0 : clock.now() - DAY_MS;
  const summaries = new Map((await store.journals.summaries(repo, since)).map((row) => [row.number, row]));

  const paused = await isPaused(store);
  const showsActivity = [...summaries.values()].some(({ activity }) => activity) && (await mayBeWorking(project));

  const issues: StatusRow[] = [];
  for (const { number, title, state, labels, isPullRequest: adopted = false } of await forge.listIssues(since)) {
    const stage = earliestStage(settings.label_prefix, labels) ?? null;
    const summary = summaries.get(number);
    if (!summary && stage === null) continue;
    const current = state === "open" && summary?.stage === stage ? summary : undefined;
    const activity = (showsActivity && current?.activity) || null;
    issues.push({
      ...{ repo, number, title, state, stage, labels, adopted },
      reverting: current?.reverting ?? false,
      waiting: current?.waiting ?? (state === "open" && !activity ? waitByLabel(stage, paused) : null),
      activity,
      ...spendIn(summary),
    });
  }
  return { issues };
}

/** What the label alone says of an issue that `run` has yet to read. */
export function waitByLabel(stage: Stage | null, paused: boolean): Summary["waiting"] {
  if (stage === "hitl") return { for: "person", detail: "It is labelled as needing a person." };
  if (stage === "parked") return { for: "author", detail: "It needs facts from its author." };
  return paused && stage && isWorkStage(stage) ? { for: "global_pause", detail: GLOBAL_PAUSE.reason } : null;
}
