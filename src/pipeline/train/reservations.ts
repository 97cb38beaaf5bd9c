import { branchesOf, type IssueState } from "../../domain/journal/state.ts";
import { type Ahead, findAhead } from "../../domain/train/line.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Backlog } from "../step/step.ts";

/** The issue whose conflict this change must wait for, if any. A revert waits for none. */
export async function readAhead(
  { repo, store, repository }: Pipeline,
  { number, state }: { number: number; state: IssueState },
  { head, base: tip, conflicts = [] }: Parameters<Backlog["readAhead"]>[0],
): Promise<Ahead | undefined> {
  const others = await store.journals.summaries(repo);
  if (state.change.revert || !others.some(({ reserved }) => reserved)) return undefined;
  const { base } = branchesOf(number, state, repository.defaultBase);
  const files = await repository.changedFiles(tip, head);
  return findAhead({ number, base, files, conflicts, since: state.change.reserved?.since }, others);
}
