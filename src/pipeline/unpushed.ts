import { ClaimLost, isAbort, messageOf } from "../domain/errors.ts";
import { fold } from "../domain/journal/fold.ts";
import { branchesOf, type IssueState } from "../domain/journal/state.ts";
import { filesWithSecrets } from "../domain/rules/secrets.ts";
import { sleep } from "../ports/clock.ts";
import type { Repository, Workspace } from "../ports/workspace.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";

export type Sharing = Pick<Pipeline, "repo" | "repository" | "store" | "secrets" | "clock" | "log">;

const RETRY_DELAYS_MS = [1000, 4000];

export function workspaceOf({ repository }: Pick<Pipeline, "repository">, { number, state }: Journal): Workspace {
  return repository.workspace(number, branchesOf(number, state, repository.defaultBase));
}

/** Where issues change machines, puts a saved commit on the forge. One that cannot be shared is still in this mirror. */
export async function shareUnpushed(pipeline: Sharing, journal: Journal, commit: string): Promise<void> {
  const { number, state } = journal;
  await share(pipeline, { number, state, commit }, () => journal.append({ type: "sharing", commit }));
}

/**
 * Shares the unpushed commit of every unfinished issue. One may be from before the fleet, or have met an outage.
 * Returns the issues whose commits are still on this machine only.
 */
export async function shareAllUnpushed(pipeline: Sharing): Promise<number[]> {
  const { repo, repository, store } = pipeline;
  const left: number[] = [];
  for (const { number } of repository.sharedCommits ? await store.journals.summaries(repo) : []) {
    const state = fold(await store.journals.read({ repo, number }));
    const commit = state.change.unpushed.commit;
    if (commit === undefined || commit === state.change.pullRequest?.head || !(await repository.has(commit))) continue;
    if (!(await share(pipeline, { number, state, commit }))) left.push(number);
  }
  return left;
}

async function share(
  { repository, secrets, clock, log }: Sharing,
  { number, state, commit }: { number: number; state: IssueState; commit: string },
  announce?: () => Promise<void>,
): Promise<boolean> {
  const { sharedCommits: shared } = repository;
  if (!shared || state.change.base === undefined) return false;
  try {
    if (filesWithSecrets(await shared.patches(state.change.base, commit), secrets()).length > 0) return false;
    await announce?.();
    let push = shared.share(number, commit);
    for (const delay of RETRY_DELAYS_MS) {
      push = push.catch((error: unknown) =>
        isAbort(error) ? Promise.reject(error) : sleep(clock, delay).then(() => shared.share(number, commit)),
      );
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
export async function unpushedCommit(
  repository: Repository,
  issue: number,
  { change }: IssueState,
): Promise<string | undefined> {
  const { commit } = change.unpushed;
  if (commit === undefined || (await repository.has(commit))) return commit;
  await repository.sharedCommits?.obtain(issue);
  return (await repository.has(commit)) ? commit : undefined;
}
