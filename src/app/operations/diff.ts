import { UserError } from "../../domain/errors.ts";
import { fold } from "../../domain/journal/fold.ts";
import { headOf } from "../../domain/journal/state.ts";
import { draftOf } from "../../pipeline/unpushed.ts";
import type { Project } from "../wiring/project.ts";
import { requireIssue } from "./issues.ts";

/** The issue's change so far, pushed or not, as a patch. After a merge, the change that was merged. */
export async function diffOf(project: Project, number: number): Promise<string> {
  await requireIssue(project, number);
  const state = fold(await project.store.journals.read({ repo: project.name, number }));
  const { work } = state;
  const head = headOf(work);
  if (head === undefined || work.base === undefined) return "";

  const repository = await project.openRepository();
  if (repository.drafts) {
    await repository.fetch(number);
    await draftOf(repository, number, state);
  }
  if (!(await repository.has(head)) || !(await repository.has(work.base))) {
    const hint = work.pullRequest?.state === "merged" ? " It has merged, so look for it on the base branch." : "";
    throw new UserError(`Commit ${head.slice(0, 7)} is not in the mirror under ${project.home}.${hint}`);
  }
  return repository.diff(work.base, head);
}
