import { ClaimLost, messageOf } from "../domain/errors.ts";
import { fold } from "../domain/journal/fold.ts";
import type { IssueState } from "../domain/journal/state.ts";
import { filesWithSecrets } from "../domain/rules/secrets.ts";
import { sleep } from "../ports/clock.ts";
import type { Repository } from "../ports/workspace.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";

type Sharing = Pick<Pipeline, "repo" | "repository" | "store" | "secrets" | "clock" | "log">;

const RETRY_DELAYS_MS = [1000, 4000];

/** In a fleet, puts a saved commit where any worker can find it. One that cannot be shared is still in this mirror. */
export async function shareDraft(pipeline: Sharing, journal: Journal, commit: string): Promise<void> {
  const { number, state } = journal;
  await share(pipeline, { number, state, commit }, () => journal.append({ type: "sharing", commit }));
}

/**
 * Shares every unfinished issue's draft that this mirror has: it may be from before the fleet, or have met an outage.
 * Returns the issues whose drafts are still here alone.
 */
export async function shareAllDrafts(pipeline: Sharing): Promise<number[]> {
  const { repo, repository, store } = pipeline;
  const left: number[] = [];
  for (const { number } of repository.drafts ? await store.journals.summaries(repo) : []) {
    const state = fold(await store.journals.read({ repo, number }));
    const commit = state.work.draft;
    if (commit === undefined || commit === state.work.pullRequest?.head || !(await repository.has(commit))) continue;
    if (!(await share(pipeline, { number, state, commit }))) left.push(number);
  }
  return left;
}

async function share(
  { repository, secrets, clock, log }: Sharing,
  { number, state, commit }: { number: number; state: IssueState; commit: string },
  announce?: () => Promise<void>,
): Promise<boolean> {
  const { drafts } = repository;
  if (!drafts || state.work.base === undefined) return false;
  try {
    if (filesWithSecrets(await drafts.patches(state.work.base, commit), secrets()).length > 0) return false;
    await announce?.();
    let push = drafts.share(number, commit);
    for (const delay of RETRY_DELAYS_MS) {
      push = push.catch(() => sleep(clock, delay).then(() => drafts.share(number, commit)));
    }
    await push;
    return true;
  } catch (error) {
    if (error instanceof ClaimLost) throw error;
    log.warn(`The work on #${number} is on this machine only: ${messageOf(error)}`);
    return false;
  }
}

/** The issue's unpushed commit, if it has one and it can be had. */
export async function draftOf(
  repository: Repository,
  issue: number,
  { work }: IssueState,
): Promise<string | undefined> {
  if (work.draft === undefined || (await repository.has(work.draft))) return work.draft;
  await repository.drafts?.obtain(issue);
  return (await repository.has(work.draft)) ? work.draft : undefined;
}
