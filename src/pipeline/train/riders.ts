import { fold } from "../../domain/journal/fold.ts";
import type { Ticket } from "../../domain/journal/merge-events.ts";
import { type IssueState, isEdited } from "../../domain/journal/state.ts";
import { unreadComments } from "../../domain/people/comments.ts";
import type { Train } from "../../domain/records.ts";
import { unreadChanges } from "../../domain/rules/label-history.ts";
import { type Settings, withLabelSettings } from "../../domain/settings.ts";
import { batchSizeOf, lineOf, ticketOf } from "../../domain/train/line.ts";
import { readBlockers } from "../blockers.ts";
import { fingerprintOf } from "../checks/verdicts.ts";
import { digestOf } from "../digest.ts";
import type { Pipeline } from "../pipeline.ts";

/** An issue in line, as its journal shows it. The train reads journals, and writes none. */
export interface Rider {
  number: number;
  branch: string;
  ticket: Ticket & { since: number };
  state: IssueState;
}

/** A digest of the issue's revision and the settings that it was examined under. If that changes, its ticket is stale. */
export function ticketFingerprint({ revision, settingLabels }: IssueState, project: Settings): string {
  const settings = withLabelSettings(project, settingLabels);
  const { merge, proof, test_command, test_paths, trusted_bots } = settings;
  return digestOf([revision, fingerprintOf(settings), merge, proof, test_command, test_paths, trusted_bots]);
}

/** The first in line, as many as make a batch. */
export async function readRiders({ repo, store, settings }: Pipeline, train: Train): Promise<Rider[]> {
  const riders: Rider[] = [];
  for (const number of lineOf(train, await store.journals.summaries(repo)).slice(0, batchSizeOf(settings))) {
    const state = fold(await store.journals.read({ repo, number }));
    const [ticket, branch] = [ticketOf(state), state.change.branches?.head];
    if (ticket && branch !== undefined) riders.push({ number, branch, ticket, state });
  }
  return riders;
}

/**
 * Whether the forge has something for this issue that its journal has yet to take in, such as a `/pause`. The train asks
 * this where it lands a batch itself. Elsewhere each issue reads the forge just before its own merge.
 */
export async function hasNews(pipeline: Pipeline, { number, ticket, state }: Rider): Promise<boolean> {
  const { forge } = pipeline;
  const issue = await forge.readIssue(number);
  if (!issue || isEdited(state, issue)) return true;
  if (unreadComments(state, issue.comments).length + unreadChanges(state, issue).length > 0) return true;
  if ((await forge.readPullRequest(ticket.pullRequest)).state !== "open") return true;
  if (state.change.revert) return false;
  const { open, stuck } = await readBlockers(pipeline, number, state);
  return open.length > 0 || stuck !== undefined;
}
