import { branchesOf, type IssueState } from "../../domain/journal/state.ts";
import { type Ahead, findAhead, type Standing } from "../../domain/train/line.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Backlog } from "../step/step.ts";

/**
 * The issue whose conflict this change must wait for, if any. A revert waits for none.
 * `summaries` saves a read where the caller asks about several changes.
 */
export async function readAhead(
  { repo, store, repository }: Pipeline,
  { number, state }: { number: number; state: IssueState },
  { head, base: tip, conflicts = [] }: Parameters<Backlog["readAhead"]>[0],
  summaries?: readonly Standing[],
): Promise<Ahead | undefined> {
  const others = summaries ?? (await store.journals.summaries(repo));
  if (state.change.revert || !others.some(({ reserved }) => reserved)) return undefined;
  const { base } = branchesOf(number, state, repository.defaultBase);
  const files = await repository.changedFiles(tip, head);
  return findAhead({ number, base, files, conflicts, since: state.change.reserved?.since }, others);
}
