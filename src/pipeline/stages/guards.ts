import { defuse } from "../../domain/posting.ts";
import { isProtected } from "../../domain/protected-paths.ts";
import { filesWithSecrets } from "../../domain/secrets.ts";
import type { Failure } from "../../domain/state.ts";
import { bullets, codeBlock, cut, oneLine, paragraphs } from "../../domain/text.ts";
import type { Step } from "../step.ts";

const PATCH_SHOWN = 20_000;

/** Why this commit may not be pushed whatever its check says, if anything. */
export async function inspect(step: Step, commit: string): Promise<Failure | undefined> {
  const { repository, secrets } = step.pipeline;
  const { base, branch } = await step.heads();
  if ((await repository.changedFiles(base, commit)).length === 0) {
    return { reason: "The implementer answered `done`, but changed nothing." };
  }

  const mayHaveMerged = branch !== undefined || step.state.runs.filter((run) => run.role === "implement").length > 1;
  const unresolved = mayHaveMerged ? await repository.unresolved(base, commit) : [];
  if (unresolved.length > 0) return { reason: `Conflict markers are left in: ${unresolved.join(", ")}` };

  const patch = secrets().length > 0 ? await repository.diff(base, commit, { asText: true }) : "";
  const leaks = filesWithSecrets(patch, secrets());
  return leaks.length > 0 ? { reason: `A secret is written in: ${leaks.join(", ")}. Take it out.` } : undefined;
}

/** A pushed workflow runs with the repository's secrets, so a person sees it before the push, not before the merge. */
export async function requireApprovalOfProtected(step: Step, commit: string): Promise<void> {
  const { repository, settingsFile } = step.pipeline;
  const { base, branch } = await step.heads();
  const changed = await repository.changedFiles(base, commit);
  const touched = changed.filter((path) => isProtected(path) || path === settingsFile);
  if (touched.length === 0) return;
  // What is on the branch already has been approved, or was pushed by a person.
  const unpushed = branch === undefined ? touched : await repository.changedFiles(branch, commit);
  const paths = touched.filter((path) => unpushed.includes(path));
  if (paths.length === 0) return;

  const detail = `The change touches protected files, and has not been pushed: ${oneLine(paths.join(", "), 300)}`;
  const shown = paths.filter((path) => !path.toLowerCase().endsWith(".env"));
  const patch = shown.length > 0 ? await repository.diff(base, commit, { paths: shown }) : "";
  const message = paragraphs(
    "**This change touches CI or the pipeline's own settings, so it has not been pushed.**",
    bullets(paths.map((path) => oneLine(path))),
    patch !== "" && codeBlock(cut(patch, PATCH_SHOWN)),
    patch.length > PATCH_SHOWN && "That is only the start. `hydraflow diff` shows it all.",
  );
  const key = `protected-${step.state.work.draft}-${branch}`;
  step.requireApproval({ cause: "protected_approval", key, detail }, defuse(message));
}
