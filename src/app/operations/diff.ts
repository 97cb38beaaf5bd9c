import { UserError } from "../../domain/errors.ts";
import { fold } from "../../domain/journal/fold.ts";
import { branchesOf, headOf } from "../../domain/journal/state.ts";
import { unpushedCommit } from "../../pipeline/unpushed.ts";
import type { Project } from "../wiring/project.ts";
import { requireIssue } from "./issues.ts";

/** The issue's change so far, pushed or not, as a patch. After a merge, the change that was merged. */
export async function diffOf(project: Project, number: number): Promise<string> {
  await requireIssue(project, number);
  const state = fold(await project.store.journals.read({ repo: project.name, number }));
  const { change } = state;
  const head = headOf(change);
  if (head === undefined || change.base === undefined) return "";

  const repository = await project.openRepository();
  if (repository.sharedCommits) {
    await repository.fetch(branchesOf(number, state, repository.defaultBase));
    await unpushedCommit(repository, number, state);
  }
  if (!(await repository.has(head)) || !(await repository.has(change.base))) {
    const hint = change.pullRequest?.state === "merged" ? " It has merged, so look for it on the base branch." : "";
    throw new UserError(`Commit ${head.slice(0, 7)} is not in the mirror under ${project.home}.${hint}`);
  }
  return repository.diff(change.base, head);
}
