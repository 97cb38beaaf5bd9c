import { mutex } from "../../domain/async.ts";
import type { Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { earliestStage } from "../../domain/labels.ts";
import { unansweredEvents } from "../../domain/people/replies.ts";
import { decide } from "../../domain/rules/decide.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { copyTrainChecks } from "../train/record.ts";
import { updateEpic } from "./epics.ts";
import { fileLessons } from "./lessons.ts";
import { matchForge } from "./match-forge.ts";
import { notificationDue, sendNotification } from "./notify.ts";
import { type Observed, observe } from "./observe.ts";
import { belongsToAnother, findStatusComment } from "./ownership.ts";
import { restoreIfBehind } from "./restore.ts";
import { withRememberedPermissions } from "./trust.ts";

/** `foreign`: another installation works on this issue. */
export type Synced = Observed | "foreign";

/**
 * Reads the forge into the journal, then makes the forge match the journal. `conclude` appends in between, so that
 * a step's outcome is judged against the latest that people have done.
 */
export type Sync = (conclude?: (state: IssueState) => readonly Event[]) => Promise<Synced>;

export function isUsable(synced: Synced): boolean {
  return synced === "current" || synced === "partial";
}

export function createSync(pipeline: Pipeline, journal: Journal): Sync {
  const oneAtATime = mutex();
  return (conclude) =>
    oneAtATime(async () => {
      const issue = await pipeline.forge.readIssue(journal.number);
      if (!issue) return "absent";
      pipeline.onRead(issue);
      const invited = issue.state === "open" && earliestStage(pipeline.settings.label_prefix, issue.labels);
      if (journal.isEmpty && (!invited || invited === "merged")) return "absent";
      const reader = withRememberedPermissions(pipeline);
      const status = await findStatusComment(reader, issue);
      if (belongsToAnother(pipeline, status) && !pipeline.mayTakeOver(issue.number)) return "foreign";
      await restoreIfBehind(reader, journal, issue, status);

      await copyTrainChecks(pipeline, journal);
      const observed = await observe(reader, journal, issue);
      if (!isUsable(observed)) return observed;
      if (conclude) await journal.update(conclude);
      await journal.update((state) => unansweredEvents(state, issue.number));
      await updateEpic(pipeline, journal);
      await fileLessons(pipeline, journal);
      await matchForge(pipeline, journal, issue, { posted: status, stepEnded: conclude !== undefined });
      pipeline.onOwned(issue.number);
      await sendNotification(pipeline, journal);
      const settled = observed === "current" && notificationDue(pipeline, journal.state) === undefined;
      if (settled) await journal.update((state) => restEvents(state, issue));
      return observed;
    });
}

/** Records the version of an issue that only waits for a person, so that a restart need not read it again. */
function restEvents(state: IssueState, { version }: Issue): Event[] {
  // These also end by a change in another issue, or in the settings.
  const endsElsewhere = state.epic || state.stay.hold?.cause === "blocker" || state.labelBase !== undefined;
  const waitsForPerson = state.open && (state.place === "hitl" || state.place === "parked") && !endsElsewhere;
  const rests = waitsForPerson && decide(state, 0).kind === "rest";
  return rests && version !== undefined && version !== state.stay.restsAt ? [{ type: "rested", version }] : [];
}
