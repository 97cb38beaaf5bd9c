import type { Outcome } from "../../../domain/rules/outcome.ts";
import { DAY_MS, dayOf } from "../../../domain/rules/spending.ts";
import type { Step } from "../../step/step.ts";

const TRAILER = "HydraFlow-Issue";

/**
 * The local forge's issues are in our database, which may be restored from a backup. So its commits name the issue,
 * and the base branch decides whether it has merged. Its number is not enough, since a new database counts from 1 again.
 */
async function identify({ forge, state, number }: Step): Promise<{ id: string; since: number } | undefined> {
  // A revert must not pass for the work that may follow it.
  const labelledAt = forge.server || state.change.revert ? undefined : (await forge.readIssue(number))?.history[0]?.at;
  if (labelledAt === undefined) return undefined;
  // An issue that is put back after its merge is a new piece of work.
  return { id: `${number}.${state.merges}.${labelledAt.toString(36)}`, since: dayOf(labelledAt).start - DAY_MS };
}

export async function issueTrailers(step: Step): Promise<string[]> {
  const identity = await identify(step);
  return identity ? [`${TRAILER}: ${identity.id}`] : [];
}

/** Ends an issue that the base shows as merged, though its journal knows of no pull request. */
export async function findEarlierMerge(step: Step): Promise<Outcome | undefined> {
  const identity = step.state.change.pullRequest ? undefined : await identify(step);
  if (!identity) return undefined;
  const merged = await step.repository.trailers((await step.heads()).base, TRAILER, identity.since);
  if (!merged.includes(identity.id)) return undefined;
  const reason = "The base already holds this issue's commit. The state may have been restored from a backup.";
  return { kind: "move", to: "merged", reason, notice: `**Merged before.** ${reason}` };
}
