import { union } from "../../../domain/journal/patch.ts";
import { SAFETY_POLL_MS } from "../../../domain/rules/decide.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { bullets, firstFew, oneLine } from "../../../domain/text/format.ts";
import type { Step } from "../../step/step.ts";
import type { Candidate } from "./failed-checks.ts";

// Conflicts over a file are resolved one issue at a time. Otherwise each merge would send all the others back again.

export interface Conflicts extends Candidate {
  kind: "conflicts";
  conflicts: readonly string[];
}

/** The wait for an issue that is resolving a conflict in one of this change's files, if there is one. */
export async function awaitReservedFiles(step: Step, pull: Candidate | Conflicts): Promise<Outcome | undefined> {
  const ahead = await step.backlog.readAhead(pull);
  if (!ahead) return undefined;
  const paths = oneLine(firstFew(ahead.paths, 3), 300);
  const detail = `#${ahead.number} had a conflict, and changes ${paths} too, so it merges first. \`/pause\` there lets this one go ahead.`;
  return { kind: "wait", wait: { for: "conflict", detail }, pollMs: SAFETY_POLL_MS };
}

/** Call it under the merge lease, so that nothing lands in these files between here and the implementer's run. */
export async function sendBackOverConflicts(step: Step, { head, base, conflicts }: Conflicts): Promise<Outcome> {
  await reserveFiles(step, { head, base }, conflicts);
  const feedback = `The base has moved, and these files now conflict with it:\n${bullets(conflicts)}`;
  return { kind: "send_back", cycle: "conflict", reason: "It conflicts with the base.", feedback };
}

/** Reserves these conflicts, and keeps an earlier one for as long as the change still touches that file. */
export async function reserveFiles(
  step: Step,
  { head, base }: Pick<Candidate, "head" | "base">,
  conflicts: readonly string[] = [],
): Promise<void> {
  // A conflict has the name that the base has since given the file.
  const paths = union(await step.repository.changedFiles(base, head), conflicts);
  const earlier = step.state.change.reserved?.conflicts.filter((path) => paths.includes(path)) ?? [];
  await step.record({ type: "files_reserved", conflicts: union(earlier, conflicts), paths });
}
