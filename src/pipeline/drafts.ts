import { ClaimLost, messageOf } from "../domain/errors.ts";
import { filesWithSecrets } from "../domain/secrets.ts";
import type { IssueState } from "../domain/state.ts";
import type { Repository } from "../ports/workspace.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";

/** In a fleet, puts a saved commit where any worker can find it. One that cannot be shared is still in this mirror. */
export async function shareDraft(
  { repository, secrets, log }: Pipeline,
  journal: Journal,
  commit: string,
): Promise<void> {
  const { base } = journal.state.work;
  if (!repository.drafts || base === undefined) return;
  try {
    if (filesWithSecrets(await repository.diff(base, commit, { asText: true }), secrets()).length > 0) return;
    await journal.append({ type: "sharing", commit });
    await repository.drafts.share(journal.number, commit);
  } catch (error) {
    if (error instanceof ClaimLost) throw error;
    log.warn(`The work on #${journal.number} is on this machine only: ${messageOf(error)}`);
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
