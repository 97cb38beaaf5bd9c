import { UserError } from "../../domain/errors.ts";
import { fold } from "../../domain/journal/fold.ts";
import { branchesOf, headOf } from "../../domain/journal/state.ts";
import { unpushedCommit } from "../../pipeline/unpushed.ts";
import type { Project } from "../wiring/project.ts";
import { requireIssue } from "./issues.ts";

/**
 * The issue's change so far, pushed or not, as a patch. After a merge, the change that was merged.
 * With `commit`, the change that the inbox shows under that id, and no other.
 */
export async function diffOf(project: Project, number: number, commit?: string): Promise<string> {
  const state = fold(await project.store.journals.read({ repo: project.name, number }));
  if (state.revision === 0) await requireIssue(project, number);
  const { change } = state;
  const shown = commit === change.size?.commit ? change.size : undefined;
  const { base, commit: head } = shown ?? { base: change.base, commit: headOf(change) };
  if (commit !== undefined && commit !== head) throw new UserError("The change has moved on from that commit.");
  if (head === undefined || base === undefined) return "";

  const repository = await project.openRepository();
  if (repository.sharedCommits) {
    await repository.fetch(branchesOf(number, state, repository.defaultBase));
    await unpushedCommit(repository, number, state);
  }
  if (!(await repository.has(head)) || !(await repository.has(base))) {
    const hint = change.pullRequest?.state === "merged" ? " It has merged, so look for it on the base branch." : "";
    throw new UserError(`Commit ${head.slice(0, 7)} is not in the mirror under ${project.home}.${hint}`);
  }
  return repository.diff(base, head);
}
