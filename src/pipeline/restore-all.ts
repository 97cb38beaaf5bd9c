import { ForgeUnavailable, isAbort, messageOf, UserError } from "../domain/errors.ts";
import type { Comment, Issue, IssueHeader } from "../domain/issue.ts";
import { fold } from "../domain/journal/fold.ts";
import { earliestStage } from "../domain/labels.ts";
import { DAY_MS, dayOf } from "../domain/rules/spending.ts";
import { oneLine } from "../domain/text/format.ts";
import { checkpointIn } from "../domain/text/posting.ts";
import { Journal, type JournalKeeper, withIssueLease } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { decodeCheckpoint } from "./sync/checkpoint.ts";
import { belongsToAnother, findStatusComment } from "./sync/ownership.ts";
import { isAheadOf, isTrustedStatus, restoreIfBehind } from "./sync/restore.ts";

type Restorer = JournalKeeper & Pick<Pipeline, "settings" | "forge" | "log" | "installation" | "wake">;

/** How far back a new store looks for an issue that was closed, as by a merge by hand, before any job saw it. */
const UNSEEN_CLOSING_MS = 7 * DAY_MS;

/**
 * Restores, before the first step, every issue that the store may be behind on. Each would be restored at its own
 * sync, but the daily budget needs them all, those closed today too, and an epic needs its children.
 */
export async function restoreAll(pipeline: Restorer, takeOver: boolean): Promise<void> {
  const { forge, log } = pipeline;
  if (!forge.server) return;
  const foreign: string[] = [];
  for (const { number, state } of await possiblyBehind(pipeline)) {
    try {
      const issue = await forge.readIssue(number);
      const status = issue && (await findStatusComment(pipeline, issue));
      if (!status) continue;
      if (takeOver || !belongsToAnother(pipeline, status)) await restoreOne(pipeline, issue, status);
      else if (state === "open") foreign.push(`#${number}`);
    } catch (error) {
      // One issue that cannot be read must not hold up the rest.
      if (error instanceof ForgeUnavailable || isAbort(error)) throw error;
      log.warn(`What #${number} has spent may be missing from the budget: ${messageOf(error)}`);
    }
  }
  if (foreign.length > 0) {
    log.info(`Left to another installation: ${oneLine(foreign.join(", "))}. \`run --take-over\` takes them.`);
  }
}

async function possiblyBehind({ forge, store, repo, settings, clock }: Restorer): Promise<IssueHeader[]> {
  const today = dayOf(clock.now()).start;
  const latest = await store.journals.summaries(repo, 0, 1);
  const lastEntryAt = latest.reduce((last, { updatedAt }) => Math.max(last, updatedAt), 0);
  const listed = await forge.listIssues(latest.length > 0 ? today : today - UNSEEN_CLOSING_MS);
  const commented = listed.filter(({ commentCount }) => commentCount !== 0);
  const summaries = await store.journals.summariesOf(
    repo,
    commented.map(({ number }) => number),
  );
  return commented.filter(({ number, state, labels, updatedAt }) => {
    const known = summaries.get(number);
    if (known) return updatedAt > known.updatedAt;
    const stage = earliestStage(settings.label_prefix, labels);
    if (stage) return stage !== "merged" || updatedAt >= today;
    // One that was closed without a change, or taken out of the pipeline, has no label to show it.
    return updatedAt >= Math.max(today, lastEntryAt) && (state === "closed" || latest.length === 0);
  });
}

async function restoreOne(pipeline: Restorer, issue: Issue, status: Comment): Promise<void> {
  const { store, repo } = pipeline;
  const { number } = issue;
  if (!checkpointIn(status.body)) return;
  const checkpoint = decodeCheckpoint(status.body);
  if (!checkpoint) throw new UserError("the hidden checkpoint in its status comment cannot be read.");
  // Looked at without a claim, which would end the step of a worker that has the issue now.
  if (!isAheadOf(fold(await store.journals.read({ repo, number })), checkpoint)) return;
  if (!(await isTrustedStatus(pipeline, status))) {
    throw new UserError(`its status comment is by ${status.author}, who may not start work. Label it to go on.`);
  }
  await withIssueLease(pipeline, number, async () =>
    restoreIfBehind(pipeline, await Journal.open(pipeline, number), issue, status),
  );
  pipeline.wake(number);
}
