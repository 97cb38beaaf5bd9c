import { BaseMissing, ForgeUnavailable, kindOf, messageOf } from "../../domain/errors.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import type { Obstacle, Tried } from "../../domain/report/preview.ts";
import { errorForLog } from "../../domain/rules/problems.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { oneLine } from "../../domain/text/format.ts";
import { DryTriage, NoVerdict, type PreviewPipeline } from "./dry-triage.ts";

export interface Trying {
  atOnce: number;
  signal: AbortSignal;
  onStart(number: number): void;
  onEnd(tried: Tried): void;
}

/** These would hold up the next issue too. */
const STOPS: readonly Obstacle["cause"][] = ["budget", "paused", "unavailable", "interrupted"];
const INTERRUPTED: Obstacle = { cause: "interrupted", reason: "The preview was interrupted." };

/** So many are not the issues' fault, and each may have been paid for. */
const MAX_FAILURES_IN_A_ROW = 5;
const KEEPS_FAILING: Obstacle = {
  cause: "failed",
  reason: `The preview stopped after ${MAX_FAILURES_IN_A_ROW} failures in a row.`,
};

/** Gives a result for every issue, in their order. When anything but `signal` stops it, runs under way still finish. */
export async function tryAll(
  pipeline: PreviewPipeline,
  issues: readonly IssueHeader[],
  { atOnce, signal, onStart, onEnd }: Trying,
): Promise<Tried[]> {
  const dry = new DryTriage(pipeline, atOnce, signal);
  const named = ({ number, title }: IssueHeader): Pick<Tried, "number" | "title"> => ({
    number,
    title: redact(title, pipeline.secrets()),
  });
  const results = new Map<number, Tried>();
  let failuresInARow = 0;
  let stoppedBy: Obstacle | undefined;

  async function tryOne(issue: IssueHeader, slot: number): Promise<Tried> {
    const runs: { costUsd?: number }[] = [];
    try {
      const triaged = await dry.triage({ number: issue.number, slot, onPaid: (costUsd) => runs.push({ costUsd }) });
      failuresInARow = 0;
      return { ...named(issue), runs, ...triaged };
    } catch (error) {
      const obstacle = signal.aborted ? INTERRUPTED : obstacleOf(pipeline, error);
      if (STOPS.includes(obstacle.cause)) stoppedBy ??= obstacle;
      if (obstacle.cause === "failed" && ++failuresInARow >= MAX_FAILURES_IN_A_ROW) stoppedBy ??= KEEPS_FAILING;
      return { ...named(issue), runs, ...obstacle };
    }
  }

  const queue = issues.values();
  async function work(slot: number): Promise<void> {
    for (const issue of queue) {
      if (stoppedBy || signal.aborted) return;
      onStart(issue.number);
      const tried = await tryOne(issue, slot);
      results.set(issue.number, tried);
      onEnd(tried);
    }
  }

  await Promise.all(Array.from({ length: atOnce }, (_, slot) => work(slot)));
  return issues.map(
    (issue) => results.get(issue.number) ?? { ...named(issue), runs: [], ...(stoppedBy ?? INTERRUPTED) },
  );
}

function obstacleOf({ secrets, log }: PreviewPipeline, error: unknown): Obstacle {
  const reason = oneLine(redact(messageOf(error), secrets()), 600);
  if (error instanceof NoVerdict) return { cause: error.obstacle, reason };
  if (error instanceof BaseMissing) return { cause: "base", reason };
  if (error instanceof ForgeUnavailable) return { cause: "unavailable", reason };
  if (kindOf(error) === "ours") log.error(redact(errorForLog(error), secrets()));
  return { cause: "failed", reason };
}
