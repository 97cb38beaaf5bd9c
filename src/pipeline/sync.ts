import type { Event } from "../domain/events.ts";
import { earliestStage } from "../domain/labels.ts";
import type { IssueState } from "../domain/state.ts";
import { tendEpic } from "./epics.ts";
import { inTurn } from "./in-turn.ts";
import type { Journal } from "./journal.ts";
import { matchForge } from "./match-forge.ts";
import { observe } from "./observe.ts";
import type { Pipeline } from "./pipeline.ts";

/** `absent`: the issue is gone, or is none of ours. */
export type Synced = "current" | "stale" | "absent";

/**
 * Reads the forge into the journal, then makes the forge match the journal. `conclude` appends in between, so that
 * a step's outcome is judged against the latest that people have done.
 */
export type Sync = (conclude?: (state: IssueState) => readonly Event[]) => Promise<Synced>;

export function createSync(pipeline: Pipeline, journal: Journal): Sync {
  const oneAtATime = inTurn();
  return (conclude) =>
    oneAtATime(async () => {
      const issue = await pipeline.forge.readIssue(journal.number);
      if (!issue) return "absent";
      const invited = issue.state === "open" && earliestStage(pipeline.settings.label_prefix, issue.labels);
      if (journal.entries.length === 0 && (!invited || invited === "merged")) return "absent";

      if ((await observe(pipeline, journal, issue)) === "stale") return "stale";
      if (conclude) await journal.update(conclude);
      await tendEpic(pipeline, journal);
      await matchForge(pipeline, journal, issue);
      return "current";
    });
}
