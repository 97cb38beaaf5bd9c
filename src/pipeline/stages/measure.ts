import type { FileChange } from "../../domain/journal/values.ts";
import { sumOf } from "../../domain/report/statistics.ts";
import type { Step } from "../step/step.ts";

const FILES_KEPT = 8;

/** Journals the size of the change, so that the inbox can show it with no git and no forge, on any machine. */
export async function measure(step: Step, commit: string): Promise<void> {
  if (step.state.change.size?.commit === commit) return;
  const { base } = await step.heads();
  const files = await step.repository.diffStat(base, commit);
  const linesIn = ({ added, removed }: FileChange): number => added + removed;
  await step.append({
    ...{ type: "measured", commit, base, files: files.length },
    added: sumOf(files.map(({ added }) => added)),
    removed: sumOf(files.map(({ removed }) => removed)),
    largest: files.toSorted((one, other) => linesIn(other) - linesIn(one)).slice(0, FILES_KEPT),
  });
}
