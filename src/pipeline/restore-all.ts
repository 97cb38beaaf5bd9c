import { ForgeUnavailable, isAbort, messageOf, UserError } from "../domain/errors.ts";
import type { IssueHeader } from "../domain/issue.ts";
import { fold } from "../domain/journal/fold.ts";
import { earliestStage } from "../domain/labels.ts";
import { dayOf } from "../domain/rules/spending.ts";
import { checkpointIn } from "../domain/text/posting.ts";
import { withIssueLease } from "./advance.ts";
import { Journal, type JournalKeeper } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { decodeCheckpoint } from "./sync/checkpoint.ts";
import { belongsToAnother, findStatusComment } from "./sync/ownership.ts";
import { isAheadOf, restoreIfBehind } from "./sync/restore.ts";

type Restorer = JournalKeeper & Pick<Pipeline, "settings" | "forge" | "log" | "installation" | "wake">;

/**
 * Restores, before the first step, every issue that the store may be behind on. Each would be restored at its own
 * sync, but the daily budget needs them all, those closed today too, and an epic's child needs its parent.
 */
export async function restoreAll(pipeline: Restorer, takeOver: boolean): Promise<void> {
  if (!pipeline.forge.server) return;
  for (const { number } of await possiblyBehind(pipeline)) {
    await restoreOne(pipeline, number, takeOver).catch((error: unknown) => {
      // One issue that cannot be read must not hold up the rest.
      if (error instanceof ForgeUnavailable || isAbort(error)) throw error;
      pipeline.log.warn(`What #${number} has spent may be missing from the budget: ${messageOf(error)}`);
    });
  }
}

async function possiblyBehind({ forge, store, repo, settings, clock }: Restorer): Promise<IssueHeader[]> {
  const today = dayOf(clock.now()).start;
  const listed = (await forge.listIssues(today)).filter(({ commentCount }) => commentCount !== 0);
  const summaries = await store.journals.summariesOf(
    repo,
    listed.map(({ number }) => number),
  );
  const isNewStore = (await store.journals.summaries(repo, 0, 1)).length === 0;
  return listed.filter(({ number, labels, updatedAt }) => {
    const known = summaries.get(number);
    if (known) return updatedAt > known.updatedAt;
    // One that was closed without a change, or taken out of the pipeline, has no label to show it.
    return earliestStage(settings.label_prefix, labels) !== undefined || (isNewStore && updatedAt >= today);
  });
}

async function restoreOne(pipeline: Restorer, number: number, takeOver: boolean): Promise<void> {
  const { forge, store, repo } = pipeline;
  const issue = await forge.readIssue(number);
  const status = issue && (await findStatusComment(pipeline, issue));
  if (!status || !checkpointIn(status.body) || (belongsToAnother(pipeline, status) && !takeOver)) return;
  const checkpoint = decodeCheckpoint(status.body);
  if (!checkpoint) throw new UserError("the hidden checkpoint in its status comment cannot be read.");
  // Looked at without a claim, which would end the step of a worker that has the issue now.
  if (!isAheadOf(fold(await store.journals.read({ repo, number })), checkpoint)) return;
  await withIssueLease(pipeline, number, async () =>
    restoreIfBehind(pipeline, await Journal.open(pipeline, number), issue, status),
  );
  pipeline.wake(number);
}
