import { tmpdir } from "node:os";
import { messageOf } from "../../domain/errors.ts";
import { fold } from "../../domain/journal/fold.ts";
import { DAY_MS } from "../../domain/rules/spending.ts";
import { Mirror } from "../../git/mirror.ts";
import { dropOldVerdicts } from "../../pipeline/checks/verdicts.ts";
import { closeInterruptedRun } from "../../pipeline/interrupted.ts";
import { Journal, withIssueLease } from "../../pipeline/journal.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { shareAllUnpushed, workspaceOf } from "../../pipeline/unpushed.ts";
import {
  claimPackingIfDue,
  emptyTrash,
  issuesWithWorkspaces,
  packMirror,
  removeScratch,
} from "../../workspace/sweep.ts";

const HOUR_MS = 3_600_000;
const PACK_EVERY_MS = 7 * DAY_MS;
/** Longer than the longest time-out that can be set, so nothing of this age belongs to a run under way. */
const ABANDONED_MS = 8 * DAY_MS;

interface Folders {
  mirror: string;
  workspaces: string;
}

export interface CleanUp {
  /** Resolves when the round under way, if any, has ended. */
  idle(): Promise<void>;
  stop(): Promise<void>;
}

/** Clears what finished issues have left, in the background: at once, and then every hour. */
export function startCleanUp(pipeline: Pipeline, folders: Folders): CleanUp {
  const stopping = new AbortController();
  let round: Promise<void>;
  let cancel: (() => void) | undefined;
  const begin = (): void => {
    round = cleanUp(pipeline, folders, stopping.signal).then(() => {
      if (!stopping.signal.aborted) cancel = pipeline.clock.after(HOUR_MS, begin);
    });
  };
  begin();
  return {
    idle: (): Promise<void> => round,
    stop: (): Promise<void> => {
      stopping.abort();
      cancel?.();
      return round;
    },
  };
}

async function cleanUp(pipeline: Pipeline, folders: Folders, signal: AbortSignal): Promise<void> {
  const mirror = new Mirror(folders.mirror);
  const { store, repo, clock, settings, log } = pipeline;
  // One chore that fails must hold up neither the others nor the pipeline.
  const attempt = async (what: string, chore: () => Promise<void>): Promise<void> => {
    if (signal.aborted) return;
    await chore().catch((error: unknown) => log.warn(`Could not clean up ${what}: ${messageOf(error)}`));
  };
  const isFinished = async (number: number, before: number): Promise<boolean> =>
    ((await store.journals.summary({ repo, number }))?.finishedAt ?? Infinity) < before;
  const ifFinished = (number: number, before: number, chore: () => Promise<void>): Promise<void> =>
    attempt(`after #${number}`, async () => {
      // Asked first so as not to wait behind a step, and again in case one has reopened the issue meanwhile.
      if (!(await isFinished(number, before))) return;
      await withIssueLease(pipeline, number, async () => ((await isFinished(number, before)) ? chore() : undefined));
    });

  await attempt("the trash", () => emptyTrash(folders.workspaces));
  await attempt("workspaces", async () => {
    for (const number of await issuesWithWorkspaces(folders.mirror, folders.workspaces)) {
      await ifFinished(number, Infinity, () => removeWorkspace(pipeline, number));
    }
  });
  await attempt("unpushed work", async () => void (await shareAllUnpushed(pipeline)));
  const expiry = clock.now() - settings.keep_days * DAY_MS;
  await attempt("saved commits", async () => {
    for (const number of await mirror.issuesWithSavedCommits()) {
      await ifFinished(number, expiry, () => dropIfMerged(pipeline, mirror, number));
    }
  });
  await attempt("transcripts", async () => {
    for (const number of await store.transcripts.finishedBefore(repo, expiry)) {
      await ifFinished(number, expiry, () => store.transcripts.remove({ repo, number }));
    }
  });
  await attempt("verdicts on the base", () => dropOldVerdicts(pipeline));
  await attempt("the mirror", () => pack(pipeline, mirror));
  await attempt("scratch folders", () => removeScratch(tmpdir(), clock.now() - ABANDONED_MS));
}

async function removeWorkspace(pipeline: Pipeline, number: number): Promise<void> {
  // A kill just after a person closed the issue leaves a run whose edits are not yet saved.
  const journal = await Journal.open(pipeline, number);
  await closeInterruptedRun(pipeline, journal);
  await workspaceOf(pipeline, journal).remove();
}

async function dropIfMerged({ store, repo }: Pipeline, mirror: Mirror, number: number): Promise<void> {
  const { pullRequest, unpushed } = fold(await store.journals.read({ repo, number })).change;
  const allMerged =
    pullRequest?.state === "merged" && (unpushed.commit === undefined || unpushed.commit === pullRequest.head);
  if (allMerged) await mirror.dropSavedCommits(number);
}

async function pack({ store, repo, clock }: Pipeline, mirror: Mirror): Promise<void> {
  if (!(await claimPackingIfDue(mirror.path, clock.now() - PACK_EVERY_MS))) return;
  // An issue that waits for a person still needs what its workspace wrote, however long ago.
  const starts = (await store.journals.summaries(repo)).map(({ startedAt }) => startedAt);
  await packMirror(mirror, starts.reduce((one, other) => Math.min(one, other), clock.now()) - ABANDONED_MS);
}
