import { OutputTooLarge } from "../../../domain/errors.ts";
import { commitsOfRuns, type Failure } from "../../../domain/journal/state.ts";
import { filesAdding } from "../../../domain/rules/patch.ts";
import { patchExcerpt } from "../../../domain/text/change-text.ts";
import { bullets, oneLine, paragraphs } from "../../../domain/text/format.ts";
import { summarizePaths } from "../../../domain/text/path-list.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import type { Step } from "../../step/step.ts";
import { measure } from "../measure.ts";
import { branchToBuildOn } from "../own-commits.ts";

/** Our merges label each side with a commit's id, which distinguishes their markers from those in a manual or a fixture. */
const CONFLICT_MARKER = /^(<{7,}|>{7,}) [0-9a-f]{40}/;

/** Why this commit may not be pushed whatever its check says, if anything. */
export async function inspect(step: Step, commit: string): Promise<Failure | undefined> {
  const { repository } = step;
  const { base } = await step.heads();
  const patch = await repository.diff(base, commit, { asText: true }).catch((error: unknown) => {
    if (error instanceof OutputTooLarge) return undefined;
    throw error;
  });
  if (patch === undefined) return { reason: "The change is too large to review. Take generated and bulky files out." };
  if (patch === "") return { reason: "The implementer answered `done`, but changed nothing." };

  const marked = filesAdding(patch, (line) => CONFLICT_MARKER.test(line));
  if (marked.length > 0) return { reason: `Conflict markers are left in: ${marked.join(", ")}` };
  const leaks = step.filesWithSecrets(patch);
  if (leaks.length > 0) return { reason: `A secret is written in: ${leaks.join(", ")}. Take it out.` };
  return unfiltered(step, commit);
}

/**
 * The workspace refuses an edit to a file that needs a clean filter. This finds those that have come under one since, as
 * the base gained an attribute or renamed a folder. What a person pushed under a filter went through their own git.
 */
export async function unfiltered(step: Step, commit: string): Promise<Failure | undefined> {
  const { repository } = step;
  const { base } = await step.heads();
  const filtered = await repository.filteredFiles(base, commit, base);
  if (filtered.length === 0) return undefined;
  const [first = base] = step.state.change.bases;
  const fromStart = (await repository.has(first)) ? await repository.filteredFiles(base, commit, first) : [];
  const unpushed = await unpushedAmong(step, commit, filtered);
  const paths = filtered.filter((path) => unpushed.includes(path) || !fromStart.includes(path));
  if (paths.length === 0) return undefined;
  const problem = "The base now puts these files through a clean filter, and the change holds them unfiltered";
  return { reason: `${problem}: ${summarizePaths(paths).join(", ")}. Undo that, and leave it to a person.` };
}

/** Those of the paths in which the commit differs from the branch on the forge. */
async function unpushedAmong(step: Step, commit: string, paths: readonly string[]): Promise<readonly string[]> {
  const branch = await branchToBuildOn(step);
  // On the local forge, `hydraflow checkout` puts work on the branch that nobody has approved.
  const isOnlyCheckedOut = (head: string): boolean =>
    !step.state.branchHeads.includes(head) && commitsOfRuns(step.state).includes(head);
  if (branch === undefined || isOnlyCheckedOut(branch)) return paths;
  const changed = await step.repository.changedFiles(branch, commit);
  return paths.filter((path) => changed.includes(path));
}

/** A pushed workflow runs with the repository's secrets, so a person sees it before the push, not before the merge. */
export async function requireApprovalOfProtected(step: Step, commit: string): Promise<void> {
  const { repository } = step;
  const { base, branch } = await step.heads();
  const changed = await repository.changedFiles(base, commit);
  const touched = changed.filter((path) => step.isProtected(path));
  if (touched.length === 0) return;
  // What is on the branch already has been approved, or was pushed by a person.
  const paths = await unpushedAmong(step, commit, touched);
  if (paths.length === 0) return;

  const detail = `The change touches protected files, and has not been pushed: ${oneLine(paths.join(", "), 300)}`;
  const shown = paths.filter((path) => !path.toLowerCase().endsWith(".env"));
  const patch = shown.length > 0 ? await repository.diff(base, commit, { paths: shown }) : "";
  const message = paragraphs(
    "**This change touches CI, submodules or the pipeline's own settings, so it has not been pushed.**",
    bullets(paths.map((path) => oneLine(path))),
    patch !== "" && patchExcerpt(patch),
  );
  await measure(step, commit);
  // The subject is the unpushed work and the branch, since their merge may get a new id at each replay.
  step.requireApproval(
    { cause: "protected_approval", subject: [step.state.change.unpushed.commit ?? commit, branch], detail },
    sanitize(message),
  );
}
