import { defaultBranches } from "../../domain/branches.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { CheckResult } from "../../ports/workspace.ts";
import { fingerprintOf } from "../checks/verdicts.ts";
import { digestOf } from "../digest.ts";
import type { Pipeline } from "../pipeline.ts";

export interface Subject {
  commit: string;
  /** The base's name and its tip. */
  base: string;
  tip: string;
  /** Those whose changes the commit adds to the tip. */
  issues: readonly number[];
  /** The one that commands get as `ISSUE_NUMBER`. */
  issue: number;
  rerun: boolean;
}

/** A stack's commits are made anew each time, so its result is kept by its files. */
export function keyOf(tree: string, settings: Settings): string {
  return digestOf([tree, fingerprintOf(settings)]);
}

/** Runs the check once. It is cut short, and gives nothing, as soon as one of the issues has left the line. */
export async function checkStack(pipeline: Pipeline, job: Job, subject: Subject): Promise<CheckResult | undefined> {
  const { repo, store, repository, checkSlots } = pipeline;
  const { commit, base, tip, issues, issue, rerun } = subject;
  const left = new AbortController();
  let isOver = false;
  const lookForLeavers = async (): Promise<void> => {
    const summaries = await store.journals.summariesOf(repo, issues);
    if (issues.some((number) => !summaries.get(number)?.approved?.boarded)) left.abort();
  };
  // If the store fails here, the check only runs to its end.
  job.onWake(() => void (isOver || lookForLeavers().catch(() => undefined)));

  const signal = AbortSignal.any([job.signal, left.signal]);
  try {
    const workspace = repository.workspace(issue, defaultBranches(issue, base));
    const result = await checkSlots.run({ repo, alone: rerun }, signal, () =>
      workspace.checkStack({ commit, base: tip }, signal),
    );
    signal.throwIfAborted();
    return result;
  } catch (error) {
    if (left.signal.aborted && !job.signal.aborted) return undefined;
    throw error;
  } finally {
    isOver = true;
  }
}
